#include "fuzz/models/delegates.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/models/advice.h"
#include "fuzz/models/method_facts.h"
#include "layoutcheck/explain/loader.h"
#include "layoutcheck/formats/xnnpack_reader.h"

namespace layoutcheck {
namespace {

std::string cause_of(const DelegateFault& found) {
  if (found.fault == OrderFault::SoftmaxOverChannels) {
    return fmt::format(
        "the model takes a softmax over the last dim of a tensor of sizes {}. The delegate holds "
        "that tensor channels-last, and so takes the softmax over dim 1",
        found.sizes);
  }
  const std::string tensor =
      fmt::format("value {}, {},", found.tensor->index, tensor_text(*found.tensor));
  if (found.fault == OrderFault::OutputOrder) {
    return tensor + " is an output that the delegate writes in another dim order";
  }
  std::string start = tensor + " is an input in a dim order that the delegate was not compiled for";
  if (!found.is_certain) return start;
  return found.node.empty() ? start + ", so its output is written in the wrong order"
                            : fmt::format("{}, so its {} meets the wrong dims", start, found.node);
}

// For an error that none of the known faults explains.
void explain_error(const Program& method, const Instruction& call, InstructionResult& result) {
  const auto tensors = tensors_of(method, call);
  const auto other = std::ranges::find_if_not(tensors, is_row_major);
  if (other != tensors.end()) {
    result.causes.push_back(fmt::format("value {}, {}, is not row-major, which is the likely cause",
                                        (*other)->index, tensor_text(**other)));
  } else {
    result.causes.emplace_back(
        "the delegate's inputs and outputs are all row-major, so the fault is in one of its "
        "operators");
  }
  result.fixes.push_back(keep_off_delegate());
}

}  // namespace

InstructionResult check_delegate(const Program& method, const Instruction& call,
                                 std::optional<ModelResult> failure) {
  InstructionResult result{.result = failure.value_or(ModelResult::Wrong)};
  const auto graph = read_xnnpack_graph(method, call);
  for (const DelegateFault& found :
       graph ? find_order_faults(*graph) : std::vector<DelegateFault>()) {
    if (!found.is_certain && !failure) continue;
    result.causes.push_back(cause_of(found));
    for (ModelFix& fix : fixes_for_delegate(found)) result.fixes.push_back(std::move(fix));
    if (result.suspect.empty()) result.suspect = found.node;
  }
  if (failure && result.causes.empty()) explain_error(method, call, result);
  if (!result.causes.empty()) return result;
  return unchecked("the file alone does not show what a delegate should compute", kPassSource);
}

}  // namespace layoutcheck
