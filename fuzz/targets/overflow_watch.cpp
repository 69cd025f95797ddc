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
}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void LAYOUTCHECK_HANDLER(add)(void*, void*, void*) { ++overflows; }
void LAYOUTCHECK_HANDLER(sub)(void*, void*, void*) { ++overflows; }
void LAYOUTCHECK_HANDLER(mul)(void*, void*, void*) { ++overflows; }
void LAYOUTCHECK_HANDLER(divrem)(void*, void*, void*) { ++overflows; }
void LAYOUTCHECK_HANDLER(negate)(void*, void*) { ++overflows; }
}
// NOLINTEND(bugprone-reserved-identifier)

std::uint64_t layoutcheck::signed_overflow_count() { return overflows; }
