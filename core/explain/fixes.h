#pragma once

#include <optional>
#include <string>
#include <vector>

#include "layoutcheck/explain/anatomy.h"
#include "layoutcheck/explain/model_input.h"
#include "layoutcheck/formats/api.h"
#include "layoutcheck/model/case.h"
#include "layoutcheck/tensor/tensor.h"

namespace layoutcheck {

/// Who gets the advice, and what the tensor is for.
struct Audience {
  Api api = Api::ExecuTorch;
  bool has_byte_strides = false;             ///< If so, they have been divided already.
  const ModelTensor* model_input = nullptr;  ///< Null if no model was named.
  Binding binding = Binding::Cpp;
};

/// A change that makes a case pass.
struct Fix {
  std::string advice;
  bool copies;
  Case fixed;          ///< The case with the advice taken. A fix of the op has no steps.
  std::string code{};  ///< For PyTorch and NumPy: a Python expression of the tensor `t`.
};

/// What the layout rules say of a case's op. Its values and steps play no part.
Result<TensorSpec> check_op_layout(const Case& test);

/// Whether the op passes, and gives what the audience's model takes, if it has one.
bool suits_model(const Case& test, const Audience& audience);

/// Whether an accepted op gives a tensor that ExecuTorch's kernels refuse or misread.
bool troubles_kernels(const Case& test, const TensorSpec& spec);

/// Fixes for a refused op, the likeliest first, or for an accepted one that a kernel or the model
/// will not take. With a model, each of them suits it. `status` is from `check_op_layout`.
std::vector<Fix> suggest_fixes(const Case& test, const Result<TensorSpec>& status,
                               const std::optional<Anatomy>& anatomy, const Audience& audience);

}  // namespace layoutcheck
