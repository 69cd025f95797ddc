#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/strides.h"
#include "layoutcheck/model/operator_call.h"

// Programs that show a failing call without layoutcheck. Each makes the call row-major and then in
// its layouts, prints what differs, and exits with 1 if anything does.

namespace layoutcheck {

/// Some of the numbers of all a call's results, in order.
struct ExpectedNumbers {
  std::size_t first = 0;
  std::vector<double> numbers{};
  bool is_all = true;
};

/// Whether a program works out the tensor's elements by their formula, as a list would be too long.
inline bool is_spread(const CallTensor& tensor) {
  return rough_numel(tensor.sizes) > 64 && tensor.elements.empty() && !has_windows(tensor);
}

/// Whether a program must say how many threads it uses, as a library may use several unasked.
inline bool has_threads(const OperatorCall& call) {
  return call.threads > 1 || weight_of(call) > 1;
}

/// What such a program shows.
struct Demonstration {
  const OperatorCall& call;
  std::string summary;
  double tolerance = 0;        ///< How far a number may be off before the program calls it wrong.
  bool reads_outside = false;  ///< Only then does a fence stop the program.
  Device device{};
  /// Set for a call that fails even row-major, from the reference.
  std::optional<ExpectedNumbers> expected{};
};

std::string python_reproducer(const Demonstration& shown);
std::string cpp_reproducer(const Demonstration& shown);

}  // namespace layoutcheck
