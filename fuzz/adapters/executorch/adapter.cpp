// layoutcheck-executorch: a target that makes each case's calls on the real ExecuTorch.

#include <dlfcn.h>
#ifdef LAYOUTCHECK_EXECUTORCH_THREADS
#include <executorch/extension/threadpool/threadpool_guard.h>
#endif

#include <iostream>

#include "fuzz/adapters/executorch/factories.h"
#include "fuzz/adapters/executorch/kernels.h"
#include "fuzz/adapters/executorch/methods.h"
#include "fuzz/exec/server.h"
#include "fuzz/targets/footprint.h"

namespace layoutcheck {
namespace {

class ExecuTorchTarget final : public FactoryTarget {
 public:
  Outcome describe() override { return Kernels::describe(); }

 protected:
  void answer_call(const OperatorCall& call, Outcome& outcome) override {
#ifdef LAYOUTCHECK_EXECUTORCH_THREADS
    // ExecuTorch sizes its own pool, so a call can only turn it on.
    executorch::extension::threadpool::NoThreadPoolGuard::set_enabled(call.threads == 1);
#endif
    kernels_.call(call, outcome);
  }

 private:
  Kernels kernels_;
};

}  // namespace
}  // namespace layoutcheck

// Each argument is a shared library that registers more kernels. The last may ask for a whole
// run of a method instead of cases: see method_run.h.
int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  layoutcheck::start_executorch();
  const bool runs_method = argc > 1 && std::string_view(argv[argc - 1]) == "--run-method";
  for (const char* const library : std::span(argv, runs_method ? argc - 1 : argc).subspan(1)) {
    if (dlopen(library, RTLD_NOW) != nullptr) continue;
    std::cerr << dlerror() << '\n';
    return 1;
  }
#ifdef LAYOUTCHECK_EXECUTORCH_THREADS
  // An abort cannot jump out of another thread, and each worker has one core.
  const executorch::extension::threadpool::NoThreadPoolGuard one_thread;
#endif
  if (std::string request; runs_method && std::getline(std::cin, request)) {
    layoutcheck::run_method(layoutcheck::parse_method_request(request));
  }
  layoutcheck::ExecuTorchTarget target;
  layoutcheck::serve(target, layoutcheck::kLargestMaxBytes, std::cin, std::cout);
}
