#pragma once

#include <cstdint>
#include <optional>

#include "layoutcheck/tensor/tensor.h"

// Tensors that own fresh memory, with ExecuTorch's names and argument order. A `_like` form takes
// the sizes, dim order and context of `other`, and its dtype unless one is given.

namespace layoutcheck {

/// Uninitialised elements.
Result<TensorPtr> empty_strided(const Dims& sizes, const Dims& strides,
                                ScalarType dtype = ScalarType::Float,
                                Dynamism dynamism = Dynamism::Bound, const Context& context = {});
Result<TensorPtr> empty_like(const TensorPtr& other, std::optional<ScalarType> dtype = {},
                             Dynamism dynamism = Dynamism::Bound);
inline Result<TensorPtr> empty(const Dims& sizes, ScalarType dtype = ScalarType::Float,
                               Dynamism dynamism = Dynamism::Bound, const Context& context = {}) {
  return empty_strided(sizes, {}, dtype, dynamism, context);
}

/// One value everywhere. A `double` needs a floating dtype, and the value must be in its range.
Result<TensorPtr> full_strided(const Dims& sizes, const Dims& strides, Scalar value,
                               ScalarType dtype = ScalarType::Float,
                               Dynamism dynamism = Dynamism::Bound, const Context& context = {});
Result<TensorPtr> full_like(const TensorPtr& other, Scalar value,
                            std::optional<ScalarType> dtype = {},
                            Dynamism dynamism = Dynamism::Bound);
inline Result<TensorPtr> full(const Dims& sizes, Scalar value, ScalarType dtype = ScalarType::Float,
                              Dynamism dynamism = Dynamism::Bound, const Context& context = {}) {
  return full_strided(sizes, {}, value, dtype, dynamism, context);
}
inline Result<TensorPtr> scalar_tensor(Scalar value, ScalarType dtype = ScalarType::Float) {
  return full({}, value, dtype);
}

inline Result<TensorPtr> zeros(const Dims& sizes, ScalarType dtype = ScalarType::Float,
                               Dynamism dynamism = Dynamism::Bound, const Context& context = {}) {
  return full(sizes, 0, dtype, dynamism, context);
}
inline Result<TensorPtr> zeros_like(const TensorPtr& other, std::optional<ScalarType> dtype = {},
                                    Dynamism dynamism = Dynamism::Bound) {
  return full_like(other, 0, dtype, dynamism);
}
inline Result<TensorPtr> ones(const Dims& sizes, ScalarType dtype = ScalarType::Float,
                              Dynamism dynamism = Dynamism::Bound, const Context& context = {}) {
  return full(sizes, 1, dtype, dynamism, context);
}
inline Result<TensorPtr> ones_like(const TensorPtr& other, std::optional<ScalarType> dtype = {},
                                   Dynamism dynamism = Dynamism::Bound) {
  return full_like(other, 1, dtype, dynamism);
}

/// Uniform in [0, 1), in a floating dtype.
Result<TensorPtr> rand_strided(const Dims& sizes, const Dims& strides,
                               ScalarType dtype = ScalarType::Float,
                               Dynamism dynamism = Dynamism::Bound, const Context& context = {});
Result<TensorPtr> rand_like(const TensorPtr& other, std::optional<ScalarType> dtype = {},
                            Dynamism dynamism = Dynamism::Bound);
inline Result<TensorPtr> rand(const Dims& sizes, ScalarType dtype = ScalarType::Float,
                              Dynamism dynamism = Dynamism::Bound, const Context& context = {}) {
  return rand_strided(sizes, {}, dtype, dynamism, context);
}

/// Standard normal, in a floating dtype.
Result<TensorPtr> randn_strided(const Dims& sizes, const Dims& strides,
                                ScalarType dtype = ScalarType::Float,
                                Dynamism dynamism = Dynamism::Bound, const Context& context = {});
Result<TensorPtr> randn_like(const TensorPtr& other, std::optional<ScalarType> dtype = {},
                             Dynamism dynamism = Dynamism::Bound);
inline Result<TensorPtr> randn(const Dims& sizes, ScalarType dtype = ScalarType::Float,
                               Dynamism dynamism = Dynamism::Bound, const Context& context = {}) {
  return randn_strided(sizes, {}, dtype, dynamism, context);
}

/// Uniform integers in [low, high), each of which the dtype must hold exactly.
Result<TensorPtr> randint_strided(std::int64_t low, std::int64_t high, const Dims& sizes,
                                  const Dims& strides, ScalarType dtype = ScalarType::Int,
                                  Dynamism dynamism = Dynamism::Bound, const Context& context = {});
Result<TensorPtr> randint_like(const TensorPtr& other, std::int64_t low, std::int64_t high,
                               std::optional<ScalarType> dtype = {},
                               Dynamism dynamism = Dynamism::Bound);
inline Result<TensorPtr> randint(std::int64_t low, std::int64_t high, const Dims& sizes,
                                 ScalarType dtype = ScalarType::Int,
                                 Dynamism dynamism = Dynamism::Bound, const Context& context = {}) {
  return randint_strided(low, high, sizes, {}, dtype, dynamism, context);
}

/// Makes this thread's random tensors repeatable. Without it, each thread has a random seed.
void manual_seed(std::uint64_t seed);

}  // namespace layoutcheck
