#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "layoutcheck/tensor/tensor.h"
#include "layoutcheck/tensor/values.h"

// Tensors over the caller's data, with ExecuTorch's names and argument order. A call that fails
// does not run the deleter: the data is still the caller's.

namespace layoutcheck {

/// Borrows `data`, which may be null. `device` only labels the pointer.
Result<TensorPtr> make_tensor_ptr(const Dims& sizes, void* data, const Dims& dim_order,
                                  const Dims& strides, ScalarType dtype = ScalarType::Float,
                                  Device device = {}, Dynamism dynamism = Dynamism::Bound,
                                  Deleter deleter = nullptr, const Context& context = {});

/// Borrows `data` as a row-major tensor.
inline Result<TensorPtr> make_tensor_ptr(const Dims& sizes, void* data,
                                         ScalarType dtype = ScalarType::Float, Device device = {},
                                         Dynamism dynamism = Dynamism::Bound,
                                         Deleter deleter = nullptr, const Context& context = {}) {
  return make_tensor_ptr(sizes, data, {}, {}, dtype, device, dynamism, std::move(deleter), context);
}

/// Borrows `data`, and takes the dtype from its type.
template <Value T>
Result<TensorPtr> make_tensor_ptr(const Dims& sizes, T* data, const Dims& dim_order = {},
                                  const Dims& strides = {}) {
  return make_tensor_ptr(sizes, static_cast<void*>(data), dim_order, strides, kDtypeOf<T>);
}

/// Owns exactly as many raw bytes as the tensor has, read as `dtype`.
Result<TensorPtr> make_tensor_ptr(const Dims& sizes, std::vector<std::uint8_t> data,
                                  const Dims& dim_order, const Dims& strides,
                                  ScalarType dtype = ScalarType::Float,
                                  Dynamism dynamism = Dynamism::Bound, const Context& context = {});

/// Owns raw bytes as a row-major tensor.
inline Result<TensorPtr> make_tensor_ptr(const Dims& sizes, std::vector<std::uint8_t> data,
                                         ScalarType dtype = ScalarType::Float,
                                         Dynamism dynamism = Dynamism::Bound,
                                         const Context& context = {}) {
  return make_tensor_ptr(sizes, std::move(data), {}, {}, dtype, dynamism, context);
}

/// Makes storage of a vector, without copying it.
template <Value T>
StoragePtr storage_of(std::vector<T> values) {
  const auto nbytes = static_cast<std::int64_t>(values.size() * sizeof(T));
  if constexpr (std::same_as<T, bool>) {  // A vector<bool> holds bits.
    return storage_of(std::vector<std::uint8_t>(values.begin(), values.end()));
  } else {
    void* const data = values.empty() ? nullptr : values.data();
    return std::make_shared<Storage>(data, nbytes, Device{}, [kept = std::move(values)](void*) {});
  }
}

/// What the owning forms share: a tensor of exactly the bytes in `bytes`.
Result<TensorPtr> tensor_of_bytes(const LayoutArgs& args, StoragePtr bytes, ScalarType dtype,
                                  Dynamism dynamism, const Context& context);

/// The same for values of `value_dtype`, which are cast to `dtype`.
Result<TensorPtr> tensor_of_values(const LayoutArgs& args, StoragePtr values,
                                   ScalarType value_dtype, ScalarType dtype, Dynamism dynamism,
                                   const Context& context);

/// Owns one value for each element, in memory order, cast to `dtype`. A `vector<uint8_t>` is raw
/// bytes unless the call says `make_tensor_ptr<uint8_t>`.
template <Value T>
Result<TensorPtr> make_tensor_ptr(const Dims& sizes, std::vector<T> data,
                                  const Dims& dim_order = {}, const Dims& strides = {},
                                  ScalarType dtype = kDtypeOf<T>,
                                  Dynamism dynamism = Dynamism::Bound,
                                  const Context& context = {}) {
  return tensor_of_values({sizes, dim_order, strides}, storage_of(std::move(data)), kDtypeOf<T>,
                          dtype, dynamism, context);
}

template <Value T>
Result<TensorPtr> make_tensor_ptr(const Dims& sizes, std::initializer_list<T> data,
                                  const Dims& dim_order = {}, const Dims& strides = {},
                                  ScalarType dtype = kDtypeOf<T>,
                                  Dynamism dynamism = Dynamism::Bound,
                                  const Context& context = {}) {
  return make_tensor_ptr<T>(sizes, std::vector<T>(data), dim_order, strides, dtype, dynamism,
                            context);
}

/// Owns the values as a tensor of rank 1.
template <Value T>
Result<TensorPtr> make_tensor_ptr(std::vector<T> data, ScalarType dtype = kDtypeOf<T>,
                                  Dynamism dynamism = Dynamism::Bound) {
  const Dims sizes{std::ssize(data)};
  return make_tensor_ptr<T>(sizes, std::move(data), {}, {}, dtype, dynamism);
}

template <Value T>
Result<TensorPtr> make_tensor_ptr(std::initializer_list<T> data, ScalarType dtype = kDtypeOf<T>,
                                  Dynamism dynamism = Dynamism::Bound) {
  return make_tensor_ptr<T>(std::vector<T>(data), dtype, dynamism);
}

/// Owns the value as a tensor of rank 0.
template <Value T>
Result<TensorPtr> make_tensor_ptr(T value) {
  return make_tensor_ptr<T>(Dims{}, std::vector<T>{value});
}

/// Gathers the arguments of a borrowing tensor by name. `for_blob` starts one.
class TensorPtrMaker {
 public:
  TensorPtrMaker(void* data, const Dims& sizes, ScalarType dtype)
      : data_(data), sizes_(sizes), dtype_(dtype) {}

  TensorPtrMaker&& type(ScalarType dtype) && { return set(dtype_, dtype); }
  TensorPtrMaker&& dim_order(const Dims& dim_order) && { return set(dim_order_, dim_order); }
  TensorPtrMaker&& strides(const Dims& strides) && { return set(strides_, strides); }
  TensorPtrMaker&& device(Device device) && { return set(device_, device); }
  TensorPtrMaker&& dynamism(Dynamism dynamism) && { return set(dynamism_, dynamism); }
  TensorPtrMaker&& deleter(Deleter deleter) && { return set(deleter_, std::move(deleter)); }
  TensorPtrMaker&& context(const Context& context) && { return set(context_, context); }
  /// The buffer's length, which the tensor must fit in.
  TensorPtrMaker&& buffer_bytes(std::optional<std::int64_t> length) && {
    return set(buffer_bytes_, length);
  }

  /// Makes a dense tensor.
  Result<TensorPtr> make_tensor_ptr() &&;
  /// Makes a view, which keeps the strides as they were given.
  Result<TensorPtr> make_view(std::int64_t storage_offset = 0) &&;

 private:
  template <class Field, class Argument>
  TensorPtrMaker&& set(Field& field, Argument&& value) {
    field = std::forward<Argument>(value);
    return std::move(*this);
  }
  Result<TensorPtr> borrow(const TensorSpec& spec);

  void* data_;
  Dims sizes_;
  Dims dim_order_;
  Dims strides_;
  ScalarType dtype_;
  Device device_;
  Dynamism dynamism_ = Dynamism::Bound;
  Deleter deleter_;
  Context context_;
  std::optional<std::int64_t> buffer_bytes_;
};

inline TensorPtrMaker for_blob(void* data, const Dims& sizes,
                               ScalarType dtype = ScalarType::Float) {
  return {data, sizes, dtype};
}

/// Borrows `data` as a row-major tensor.
inline Result<TensorPtr> from_blob(void* data, const Dims& sizes,
                                   ScalarType dtype = ScalarType::Float, Device device = {},
                                   Dynamism dynamism = Dynamism::Bound) {
  return make_tensor_ptr(sizes, data, dtype, device, dynamism);
}

inline Result<TensorPtr> from_blob(void* data, const Dims& sizes, ScalarType dtype, Device device,
                                   Deleter deleter, Dynamism dynamism = Dynamism::Bound) {
  return make_tensor_ptr(sizes, data, dtype, device, dynamism, std::move(deleter));
}

/// Borrows `data` as a dense tensor with these strides.
inline Result<TensorPtr> from_blob(void* data, const Dims& sizes, const Dims& strides,
                                   ScalarType dtype = ScalarType::Float, Device device = {},
                                   Dynamism dynamism = Dynamism::Bound) {
  return make_tensor_ptr(sizes, data, {}, strides, dtype, device, dynamism);
}

inline Result<TensorPtr> from_blob(void* data, const Dims& sizes, const Dims& strides,
                                   ScalarType dtype, Device device, Deleter deleter,
                                   Dynamism dynamism = Dynamism::Bound) {
  return make_tensor_ptr(sizes, data, {}, strides, dtype, device, dynamism, std::move(deleter));
}

}  // namespace layoutcheck
