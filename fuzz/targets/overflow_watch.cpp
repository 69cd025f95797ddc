#include "fuzz/targets/overflow_watch.h"

// UBSan's runtime reports each source line once, so it cannot say which cases overflow. The
// program defines the handlers itself, and needs no runtime. Where one is linked for ASan's sake,
// it has these names too, and the linker's --wrap sends the calls here.

#ifdef LAYOUTCHECK_WRAP_UBSAN
#define LAYOUTCHECK_HANDLER(operation) __wrap___ubsan_handle_##operation##_overflow
#else
#define LAYOUTCHECK_HANDLER(operation) __ubsan_handle_##operation##_overflow
#endif

namespace {

std::uint64_t overflows = 0;

// What the compiler passes to each handler, as UBSan's runtime declares it.
struct OverflowSite {
  struct Type {
    std::uint16_t kind;
    std::uint16_t info;  // The low bit is set for a signed integer.
  };
  const char* file;
  std::uint32_t line;
  std::uint32_t column;
  const Type* type;
};

// With -fsanitize=unsigned-integer-overflow, arithmetic that wraps on purpose comes here too.
void count(const void* site) {
  overflows += static_cast<const OverflowSite*>(site)->type->info & 1U;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void LAYOUTCHECK_HANDLER(add)(void* site, void*, void*) { count(site); }
void LAYOUTCHECK_HANDLER(sub)(void* site, void*, void*) { count(site); }
void LAYOUTCHECK_HANDLER(mul)(void* site, void*, void*) { count(site); }
void LAYOUTCHECK_HANDLER(divrem)(void* site, void*, void*) { count(site); }
void LAYOUTCHECK_HANDLER(negate)(void* site, void*) { count(site); }
}
// NOLINTEND(bugprone-reserved-identifier)

std::uint64_t layoutcheck::signed_overflow_count() { return overflows; }
