// layoutcheck-executorch-aten: the factories of ExecuTorch's ATen mode. Its kernels are ATen's own,
// which `--target libtorch` tests.

#include <iostream>

#include "fuzz/adapters/executorch/factories.h"
#include "fuzz/exec/server.h"
#include "fuzz/targets/footprint.h"

int main() {
  std::ios::sync_with_stdio(false);
  layoutcheck::start_executorch();
  layoutcheck::FactoryTarget target;
  layoutcheck::serve(target, layoutcheck::kLargestMaxBytes, std::cin, std::cout);
}
