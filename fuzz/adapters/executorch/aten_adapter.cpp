// layoutcheck-executorch-aten: the factories of ExecuTorch's ATen mode. Its kernels are ATen's own,
// which `--target libtorch` tests.

#include <algorithm>
#include <iostream>

#include "fuzz/adapters/executorch/factories.h"
#include "fuzz/exec/server.h"
#include "fuzz/targets/footprint.h"

namespace layoutcheck {
namespace {

class AtenModeTarget final : public Target {
 public:
  void run(std::span<const Job> jobs) override { std::ranges::for_each(jobs, run_factories); }
};

}  // namespace
}  // namespace layoutcheck

int main() {
  std::ios::sync_with_stdio(false);
  layoutcheck::start_executorch();
  layoutcheck::AtenModeTarget target;
  layoutcheck::serve(target, layoutcheck::kLargestMaxBytes, std::cin, std::cout);
}
