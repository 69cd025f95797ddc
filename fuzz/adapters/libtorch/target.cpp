#include "fuzz/adapters/libtorch/target.h"

#include <cstdlib>
#include <iostream>

#include "fuzz/adapters/libtorch/plain_calls.h"
#include "fuzz/exec/server.h"
#include "fuzz/operators/catalog.h"
#include "fuzz/operators/memory.h"
#include "fuzz/operators/program_memory.h"
#include "fuzz/operators/strides.h"
#include "fuzz/targets/footprint.h"
#include "reference/library.h"

namespace layoutcheck {
namespace {

class LibTorchTarget final : public LocalTarget {
 public:
  explicit LibTorchTarget(reference::CallDevice where) : where_(where), memory_(!where.is_staged) {}

  Outcome describe() override {
    if (!where_.device.is_cpu() && !reference::libtorch_has_gpu()) {
      return {.verdict = Verdict::Unsupported,
              .message = "this LibTorch was built without CUDA, or finds no GPU"};
    }
    if (const auto fault = gpu_fault()) return {.verdict = Verdict::Unsupported, .message = *fault};
    if (where_.is_staged && !reference::fills_new_memory(where_)) {
      return {.verdict = Verdict::Unsupported,
              .message =
                  "new memory on the device cannot be filled, so an unwritten result could "
                  "pass: unset PYTORCH_CUDA_ALLOC_CONF and PYTORCH_NO_CUDA_MEMORY_CACHING"};
    }
    Outcome outcome{.verdict = Verdict::Accept,
                    .target_version = "LibTorch " + reference::libtorch_version() + " on " +
                                      format_as(where_.device)};
    for (const Operator* const op : aten_operators()) outcome.operator_list.push_back(op->name());
    return outcome;
  }

 protected:
  void answer_case(const Case& test, DataUse, Outcome& outcome) override {
    const bool is_taken =
        test.profile == Profile::PyTorch && where_.device.is_cpu() && suits_plain_calls(test);
    outcome = is_taken ? run_plain_calls(test) : Outcome{.verdict = Verdict::Unsupported};
  }

  void answer_call(const OperatorCall& call, Outcome& outcome) override {
    if (where_.is_staged && std::ranges::any_of(call.tensors, is_far)) {
      outcome = {.verdict = Verdict::Unsupported, .message = "a far tensor cannot go to a device"};
      return;
    }
    if (!memory_.prepare(call, outcome)) return;
    reference::call_operator(call, memory_.bytes(), memory_.placements(), where_, outcome);
    if (outcome.verdict == Verdict::Accept) {
      memory_.check(outcome);
    } else if (gpu_fault()) {
      // The error has outlasted its call, and every later one would look refused.
      std::cerr << outcome.message << '\n';
      std::abort();
    }
  }

  void answer_program(const ProgramCase& program, Outcome& outcome) override {
    for (std::size_t call = 0; call < program.count_calls() && outcome.verdict != Verdict::Reject;
         ++call) {
      run_on_aten(program, call, outcome);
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
    reference::prepare_for_calls(where);
    LibTorchTarget target(where);
    serve(target, kDefaultMaxBytes, input, output);
  };
  return std::make_shared<ProcessTarget>(ChildCommand{"libtorch", serve_libtorch, where.device},
                                         timeout, stray_faults);
}

}  // namespace layoutcheck
