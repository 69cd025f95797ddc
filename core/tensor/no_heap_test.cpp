// A program of its own, since it replaces operator new.

#include <cstdlib>
#include <new>
#include <vector>

#include "layoutcheck/tensor.h"
#include "layoutcheck/test_support.h"

namespace {
std::size_t allocations = 0;
}

void* operator new(std::size_t size) {
  ++allocations;
  if (void* const data = std::malloc(size)) return data;
  throw std::bad_alloc();
}
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return std::malloc(size); }
void operator delete(void* data) noexcept { std::free(data); }
void operator delete(void* data, std::size_t) noexcept { std::free(data); }

namespace layoutcheck {
namespace {

TEST(Validate, NeverAllocatesAtAnyRank) {
  for (const std::size_t rank : {0, 1, 4, 16, 17, 18, 1000}) {
    const std::vector<std::int64_t> ones(rank, 1);
    const std::size_t before = allocations;
    const bool plain = validate_tensor_layout(ones, {}, ones).has_value();
    const bool typed = validate_tensor_layout(ones, {}, ones, ScalarType::Int, 4).has_value();
    EXPECT_EQ(allocations, before);
    EXPECT_EQ(plain, rank <= kMaxRank);
    EXPECT_EQ(typed, plain);
  }
}

TEST(Factory, DoesAllocateSoTheCounterWorks) {
  const std::size_t before = allocations;
  EXPECT_TRUE(from_blob(nullptr, {2}));
  EXPECT_GT(allocations, before);
}

}  // namespace
}  // namespace layoutcheck
