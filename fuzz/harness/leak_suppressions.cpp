// Linked into every sanitized program, so that no run needs LSAN_OPTIONS.

// On Intel processors, LLVM's OpenMP runtime leaks its map of the cores while OpenBLAS loads.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char* __lsan_default_suppressions() { return "leak:___kmp_allocate\n"; }
