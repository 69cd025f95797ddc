#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "layoutcheck/model/dims.h"
#include "layoutcheck/model/dtype.h"

namespace layoutcheck::reference {

/// The first of PyTorch's checks that failed.
enum class Refusal : std::uint8_t {
  OrderLength,
  StridesLength,
  OrderInvalid,
  NegativeSize,
  CountOverflow,
  EmptyOverflow,  ///< There are no elements, yet a stride or a partial count overflows.
  NegativeStride,
  NegativeOffset,
  BytesOverflow,
  OutOfBounds,
};

/// A tensor to ask PyTorch for.
struct Request {
  IntList sizes;
  IntList dim_order{};  ///< Empty for row-major.
  IntList strides{};
  ScalarType dtype = ScalarType::Byte;
  std::optional<std::int64_t> buffer_bytes{};
  std::int64_t storage_offset = 0;
};

/// PyTorch's answer. Each number is set once the checks ahead of it have passed.
struct Answer {
  std::optional<Refusal> refusal;
  Dims strides;
  std::int64_t numel = 0;
  std::int64_t nbytes = 0;  ///< Of the storage that the tensor needs.
};

/// ATen's dense strides. Where they overflow, it still computes their 64-bit wrapped values.
struct DenseStrides {
  Dims values;
  bool overflowed = false;
};

/// What ATen says of sizes and strides, with no data. It asks the functions behind the public
/// operators, on one reused tensor, which is many times faster. Its calls, like those of
/// `Elements`, are virtual so that a benchmark can record them.
class Shapes {
 public:
  Shapes();
  virtual ~Shapes();

  /// As `at::empty_permuted` answers, with the result then laid over the buffer.
  virtual void empty_permuted(const Request& request, Answer& answer);
  /// As `as_strided` answers over the buffer. A dim order is only checked to be one.
  virtual void as_strided(const Request& request, Answer& answer);

  /// For sizes that are not negative, in an order that is a permutation.
  virtual DenseStrides dense_strides(IntList sizes, IntList dim_order);
  /// The product of sizes that are not negative, or nothing if ATen's count overflows.
  virtual std::optional<std::int64_t> numel(IntList sizes);
  /// The bytes in packed elements, or nothing if they overflow.
  virtual std::optional<std::int64_t> nbytes(std::int64_t numel, ScalarType dtype);
  /// The elements from the first to the last of a view that `as_strided` accepts.
  virtual std::int64_t span(IntList sizes, IntList strides);
  /// `is_non_overlapping_and_dense`, of such a view.
  virtual bool is_dense(IntList sizes, IntList strides);
  /// Whether `copy_` refuses such a view as its destination.
  virtual bool refuses_destination(IntList sizes, IntList strides);

 private:
  struct Scratch;
  std::unique_ptr<Scratch> scratch_;
};

}  // namespace layoutcheck::reference
