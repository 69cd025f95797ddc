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

/// A tensor to lay over a buffer.
struct Request {
  IntList sizes;
  IntList dim_order{};  ///< Empty for row-major.
  IntList strides{};
  ScalarType dtype = ScalarType::Byte;
  std::optional<std::int64_t> buffer_bytes{};  ///< Without it, the buffer is just long enough.
  std::int64_t storage_offset = 0;
};

/// What PyTorch makes of a request. Each number is set once the checks ahead of it have passed.
struct AtenLayout {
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

/// What ATen says of sizes and strides, with no data. This is the reference's fast path: it asks
/// the functions behind the public operators, on one reused tensor.
class Shapes {
 public:
  Shapes();
  ~Shapes();

  /// As `at::empty_permuted` answers, with the result then laid over the buffer.
  void empty_permuted(const Request& request, AtenLayout& layout);
  /// As `as_strided` answers over the buffer. It takes no dim order, so that is ignored.
  static void as_strided(const Request& request, AtenLayout& layout);

  /// `is_non_overlapping_and_dense`, of a view that `as_strided` accepts.
  bool is_dense(IntList sizes, IntList strides);

 private:
  struct Scratch;
  std::unique_ptr<Scratch> scratch_;
};

/// For sizes that are not negative, in an order that is a permutation.
DenseStrides dense_strides(IntList sizes, IntList dim_order);
/// Whether `at::empty_permuted` takes this as the order of as many dims.
bool is_dim_order(IntList order);
/// The product of the sizes, or nothing if ATen's count overflows.
std::optional<std::int64_t> count_elements(IntList sizes);
/// The bytes in packed elements, or nothing if they overflow.
std::optional<std::int64_t> count_bytes(std::int64_t numel, ScalarType dtype);
/// The elements from the first to the last of a view that `as_strided` accepts.
std::int64_t span_of(IntList sizes, IntList strides);

}  // namespace layoutcheck::reference
