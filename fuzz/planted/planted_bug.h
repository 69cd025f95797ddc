#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "layoutcheck/model/case.h"
#include "layoutcheck/model/outcome.h"
#include "layoutcheck/tensor/tensor.h"

// Known bugs, by which the fuzzer is measured. Each is the tensor library with one call gone wrong.

namespace layoutcheck::planted {

// The calls as they should be.
using Validate = std::function<Outcome(const Case&)>;
using Make = std::function<Result<TensorPtr>(const Case&)>;
using Apply = std::function<Result<TensorPtr>(const TensorPtr&, const Step&)>;

/// Sets one of its three hooks, which stands in for that call and is handed the right one.
struct Bug {
  std::string_view name;
  Outcome (*validate)(Case, const Validate&) = nullptr;
  Result<TensorPtr> (*make)(Case, const Make&) = nullptr;
  Result<TensorPtr> (*apply)(const TensorPtr&, const Step&, const Apply&) = nullptr;
  std::size_t most_dims = 4;  ///< Of its shrunk case. More only for a bug that needs more.
};

/// A kind of bug that public reports show.
struct Kind {
  std::string_view name;
  std::vector<Bug> bugs;
};

Kind wrong_order_bugs();
Kind tie_bugs();
Kind stride_bugs();
Kind buffer_bugs();
Kind overflow_bugs();
Kind offset_bugs();
Kind resize_bugs();
Kind lost_state_bugs();
Kind malformed_bugs();
Kind view_bugs();

/// The commonest kind first.
inline std::vector<Kind> all_kinds() {
  return {wrong_order_bugs(), tie_bugs(),    stride_bugs(),     buffer_bugs(),    overflow_bugs(),
          offset_bugs(),      resize_bugs(), lost_state_bugs(), malformed_bugs(), view_bugs()};
}

}  // namespace layoutcheck::planted
