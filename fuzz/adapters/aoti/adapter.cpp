// layoutcheck-aoti LIBRARY DEVICE: the target that `--target aoti:LIBRARY` starts.

#include <malloc.h>

#include <iostream>

#include "fuzz/adapters/aoti/calls.h"
#include "fuzz/exec/server.h"
#include "fuzz/targets/footprint.h"
#include "layoutcheck/formats/spellings.h"

int main(int argc, char** argv) try {
  std::ios::sync_with_stdio(false);
  // New memory is often zero, as the gaps of a copy are. A read of it must fail in a new process
  // too.
  mallopt(M_PERTURB, 0xA5);
  if (argc != 3) throw layoutcheck::CannotRun("usage: layoutcheck-aoti LIBRARY DEVICE");
  layoutcheck::aoti::AotiTarget target(argv[1], layoutcheck::parse_device(argv[2]));
  layoutcheck::serve(target, layoutcheck::kLargestMaxBytes, std::cin, std::cout);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
