// layoutcheck-executorch: a target that makes each case's calls on the real ExecuTorch.

#include <dlfcn.h>
#include <executorch/runtime/core/device_allocator.h>
#include <executorch/runtime/core/exec_aten/exec_aten.h>
#ifdef LAYOUTCHECK_EXECUTORCH_THREADS
#include <executorch/extension/threadpool/threadpool_guard.h>
#endif

#include <cstring>
#include <iostream>

#include "fuzz/adapters/executorch/factories.h"
#include "fuzz/adapters/executorch/kernels.h"
#include "fuzz/adapters/executorch/methods.h"
#include "fuzz/exec/server.h"
#include "fuzz/targets/footprint.h"

namespace layoutcheck {
namespace {

namespace aten = executorch::aten;
namespace runtime = executorch::runtime;

// "Device" memory that the adapter can read like any other.
class HostBackedAllocator final : public runtime::DeviceAllocator {
 public:
  runtime::Result<void*> allocate(std::size_t nbytes, runtime::etensor::DeviceIndex,
                                  std::size_t) override {
    return operator new(nbytes);
  }
  void deallocate(void* data, runtime::etensor::DeviceIndex) override { operator delete(data); }
  runtime::Error copy_host_to_device(void* to, const void* from, std::size_t nbytes,
                                     runtime::etensor::DeviceIndex) override {
    if (nbytes > 0) std::memcpy(to, from, nbytes);
    return runtime::Error::Ok;
  }
  runtime::Error copy_device_to_host(void* to, const void* from, std::size_t nbytes,
                                     runtime::etensor::DeviceIndex index) override {
    return copy_host_to_device(to, from, nbytes, index);
  }
  aten::DeviceType device_type() const override { return aten::DeviceType::CUDA; }
};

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
  static layoutcheck::HostBackedAllocator allocator;
  executorch::runtime::register_device_allocator(&allocator);
  if (std::string request; runs_method && std::getline(std::cin, request)) {
    layoutcheck::run_method(layoutcheck::parse_method_request(request));
  }
  layoutcheck::ExecuTorchTarget target;
  layoutcheck::serve(target, layoutcheck::kLargestMaxBytes, std::cin, std::cout);
}
