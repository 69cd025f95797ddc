#include "fuzz/adapters/libtorch/target.h"

#include <cstdlib>
#include <iostream>

#include "fuzz/adapters/libtorch/plain_calls.h"
#include "fuzz/exec/server.h"
#include "fuzz/operators/catalog.h"
#include "fuzz/operators/memory.h"
#include "fuzz/targets/footprint.h"
#include "reference/library.h"

namespace layoutcheck {
namespace {

class LibTorchTarget final : public Target {
 public:
  explicit LibTorchTarget(reference::CallDevice where) : where_(where) {}

  bool takes_calls() const override { return true; }
  Outcome describe() override {
    if (!where_.device.is_cpu() && !reference::libtorch_has_gpu()) {
      return {.verdict = Verdict::Unsupported,
              .message = "this LibTorch has no CUDA, or finds no GPU"};
    }
    if (const auto fault = gpu_fault()) return {.verdict = Verdict::Unsupported, .message = *fault};
    Outcome outcome{.verdict = Verdict::Accept,
                    .target_version = "LibTorch " + reference::libtorch_version() + " on " +
                                      format_as(where_.device)};
    for (const Operator* const op : aten_operators()) outcome.operator_list.push_back(op->name());
    return outcome;
  }

  void run(std::span<const Job> jobs) override {
    for (const Job& job : jobs) {
      Outcome& outcome = *job.outcome;
      outcome.clear();
      if (job.call != nullptr) {
        memory_.prepare(*job.call);
        reference::call_operator(*job.call, memory_.bytes(), memory_.placements(), where_, outcome);
        if (outcome.verdict == Verdict::Accept) {
          memory_.check(outcome);
        } else if (gpu_fault()) {
          // The error has outlasted its call, and every later one would look refused.
          std::cerr << outcome.message << '\n';
          std::abort();
        }
      } else if (job.test->profile == Profile::PyTorch && where_.device.is_cpu() &&
                 suits_plain_calls(*job.test)) {
        outcome = run_plain_calls(*job.test);
      } else {
        outcome.verdict = Verdict::Unsupported;
      }
    }
  }

 private:
  std::optional<std::string> gpu_fault() const {
    return where_.device.is_cpu() ? std::nullopt : reference::find_gpu_fault(where_.device.index);
  }
  reference::CallDevice where_;
  CallMemory memory_;
};

}  // namespace

std::shared_ptr<Target> make_libtorch_target(std::chrono::microseconds timeout,
                                             reference::CallDevice where,
                                             StrayFaults stray_faults) {
  const auto serve_libtorch = [where](std::istream& input, std::ostream& output) {
    reference::prepare_for_calls();
    LibTorchTarget target(where);
    serve(target, kDefaultMaxBytes, input, output);
  };
  return std::make_shared<ProcessTarget>(Program{"libtorch", serve_libtorch}, timeout,
                                         stray_faults);
}

}  // namespace layoutcheck
