// layoutcheck-core: the tensor library as a target, for a machine on which LibTorch does not run.

#include <iostream>

#include "fuzz/exec/server.h"
#include "fuzz/targets/core_target.h"
#include "fuzz/targets/footprint.h"

int main() {
  std::ios::sync_with_stdio(false);
  layoutcheck::CoreTarget target;
  layoutcheck::serve(target, layoutcheck::kLargestMaxBytes, std::cin, std::cout);
}
