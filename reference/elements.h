#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "layoutcheck/model/dims.h"
#include "layoutcheck/model/dtype.h"
#include "layoutcheck/model/outcome.h"

namespace layoutcheck::reference {

/// A real ATen tensor that follows a case through its steps. Its dtype has values, and every
/// layout that it is given has at least one element and fits the buffer.
class Elements {
 public:
  Elements();
  virtual ~Elements();

  /// Starts over, with a buffer of `count` elements that differ by position, cast to `dtype`.
  virtual void fill_by_position(std::int64_t count, ScalarType source_dtype, ScalarType dtype);
  /// Starts over, with a buffer of one value, which `at::full` accepts.
  virtual void fill_with(std::int64_t count, Scalar value, ScalarType dtype);
  /// Reads the buffer through another layout.
  virtual void as_strided(IntList sizes, IntList strides, std::int64_t storage_offset);
  /// Copies the tensor to a fresh buffer, which has these strides and this dtype.
  virtual void copy_to(IntList strides, ScalarType dtype);

  virtual Digest digest();
  /// The elements in logical order.
  std::vector<double> values() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace layoutcheck::reference
