#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "layoutcheck/model/case.h"
#include "layoutcheck/model/outcome.h"

namespace layoutcheck::reference {

/// Where a tensor's elements lie in its buffer.
struct View {
  Dims sizes;
  Dims strides;
  std::int64_t storage_offset = 0;

  friend bool operator==(const View&, const View&) = default;
};

/// A real ATen tensor, changed by PyTorch's public operators. A call that PyTorch refuses returns
/// false, and changes nothing.
///
/// It holds elements only while they are known. A tensor that is too large, or has a dtype without
/// values, or whose elements PyTorch leaves unspecified, goes on as metadata alone.
class Tensor {
 public:
  Tensor();
  ~Tensor();

  /// Starts over as the buffer of a case's op, with `count` elements. PyTorch takes the op's
  /// values.
  void start(const Case& test, std::int64_t count, DataUse data);
  /// Reads the buffer through another layout.
  bool as_strided(IntList sizes, IntList strides, std::int64_t storage_offset);
  /// Makes PyTorch's call for a step. With no GPU to use, a `to` is a copy under another label.
  bool apply(const Step& step);
  /// Copies the tensor to a fresh buffer of zeros, under these strides and this dtype.
  bool copy_to(IntList strides, ScalarType dtype);
  /// Becomes a copy with these dims reversed.
  void flip(IntList dims);

  View view() const;
  std::int64_t numel() const;
  ScalarType dtype() const;
  Device device() const;
  /// Whether the last step gave the tensor a buffer of its own.
  bool was_copied() const;
  /// Nothing if the elements are not known.
  std::optional<Digest> digest() const;
  /// The elements in logical order, or nothing if they are not known.
  std::optional<std::vector<double>> values() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace layoutcheck::reference
