#include <gtest/gtest.h>

#include <cstdlib>

// Stands for the OpenMP runtime's allocator, which leaks only on some processors.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::noinline]] void* ___kmp_allocate(std::size_t bytes) { return std::malloc(bytes); }

namespace {

// Many blocks, since a stale pointer on the stack can hide the last few.
[[noreturn]] void leak_and_exit(void* (*allocate)(std::size_t)) {
  for (int block = 0; block < 100; ++block) allocate(104);
  std::exit(0);
}

TEST(LeakDetection, IgnoresTheOpenMpRuntime) {
  EXPECT_EXIT(leak_and_exit(___kmp_allocate), testing::ExitedWithCode(0), "");
}

TEST(LeakDetection, StillReportsAnyOtherLeak) {
  EXPECT_DEATH(leak_and_exit(std::malloc), "detected memory leaks");
}

}  // namespace
