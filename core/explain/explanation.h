#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "layoutcheck/explain/anatomy.h"
#include "layoutcheck/explain/fixes.h"

namespace layoutcheck {

/// All that can be said of the layout in a case's op, without running it.
struct Explanation {
  std::optional<Anatomy> anatomy;
  Dims dense_strides;  ///< What the strides should be. Empty if the sizes and order have none.
  std::optional<std::int64_t> faulty_dim;
  std::string cause;  ///< Of a refusal. Empty if there is none.
  std::vector<std::string> warnings;
  std::vector<Fix> fixes;
  std::string validator;  ///< What `validate_tensor_layout` does with it.
};

Explanation explain(const Case& test, const Audience& audience = {});

/// The first half of `explain`: the cause, the faulty dim and the warnings.
Explanation diagnose(const Case& test, const Audience& audience);
/// The second half, which costs more. Its fixes go before any that are there.
void add_advice(const Case& test, const Audience& audience, Explanation& explanation);

}  // namespace layoutcheck
