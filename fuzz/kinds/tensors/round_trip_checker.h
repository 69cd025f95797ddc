#pragma once

#include <functional>
#include <memory>

#include "fuzz/kinds/tensors/reference_checker.h"
#include "fuzz/targets/core_target.h"
#include "layoutcheck/device/backend.h"
#include "layoutcheck/tensor/steps.h"

namespace layoutcheck {

/// The library calls that a round trip tests. Tests plant bugs by replacing them.
struct DeviceCalls {
  std::function<Result<TensorPtr>(const TensorPtr&, Device)> transfer = clone_tensor_ptr_to;
  std::function<Result<TensorPtr>(const TensorPtr&)> alias = [](const TensorPtr& tensor) {
    return make_tensor_ptr(tensor);
  };
};

/// Grades a case with its `to` steps on the device, and then sends a tensor with the layout that
/// it ends with to the device and back.
class RoundTripChecker final : public TensorChecker {
 public:
  /// With `libtorch_too`, LibTorch makes the same trip on the same GPU.
  RoundTripChecker(const std::shared_ptr<DeviceBackend>& backend, DeviceIndex index,
                   bool libtorch_too, std::int64_t max_bytes = kDefaultMaxBytes,
                   DeviceCalls calls = {});

 protected:
  void run_and_grade(std::span<CaseRun> case_runs) override;

 private:
  class Trip;

  void make_trip(CaseRun& case_run);

  std::shared_ptr<DeviceBackend> backend_;
  Device device_;
  bool libtorch_too_;
  DeviceCalls calls_;
  std::shared_ptr<CoreTarget> core_;
  ReferenceChecker steps_;
};

}  // namespace layoutcheck
