// ExecuTorch's tensor factories without its kernels: for ATen mode, whose kernels `--target
// libtorch` tests, and for WebAssembly.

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
