#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "layoutcheck/model/device.h"
#include "layoutcheck/model/dtype.h"
#include "layoutcheck/model/dynamism.h"
#include "layoutcheck/tensor/context.h"
#include "layoutcheck/tensor/layout.h"
#include "layoutcheck/tensor/storage.h"
#include "layoutcheck/tensor/values.h"

namespace layoutcheck {

/// Everything about a tensor but its storage.
struct TensorSpec {
  Layout layout;
  ScalarType dtype = ScalarType::Float;
  Dynamism dynamism = Dynamism::Bound;
  Context context;
  std::int64_t storage_offset = 0;
  std::int64_t span_bytes = 0;  ///< How long the storage must be.
  bool dense = true;
};

/// Resolves a dense tensor as every factory does.
Status resolve_dense(const LayoutArgs& args, ScalarType dtype, Dynamism dynamism,
                     const Context& context, TensorSpec& spec);

/// Resolves a view of a buffer, whose length may be unknown.
Status resolve_strided(const LayoutArgs& args, std::int64_t storage_offset, ScalarType dtype,
                       std::optional<std::int64_t> buffer_bytes, Dynamism dynamism,
                       const Context& context, TensorSpec& spec);

class Tensor;
using TensorPtr = std::shared_ptr<Tensor>;

/// A dense tensor or a view, over shared storage. A call that fails leaves it as it was.
class Tensor {
 public:
  /// An undefined tensor.
  Tensor() = default;
  /// For factories: `spec` is resolved, and `storage` is long enough for it.
  Tensor(const TensorSpec& spec, StoragePtr storage);

  const Layout& layout() const { return spec_.layout; }
  const Dims& sizes() const { return layout().sizes; }
  const Dims& strides() const { return layout().strides; }
  const Dims& dim_order() const { return layout().dim_order; }
  /// A negative `dim` counts from the end.
  Result<std::int64_t> size(std::int64_t dim) const;
  Result<std::int64_t> stride(std::int64_t dim) const;
  std::int64_t dim() const { return std::ssize(sizes()); }
  std::int64_t numel() const { return layout().numel; }
  /// The element count that the tensor was made with, which bounds a resize.
  std::int64_t capacity() const { return capacity_; }
  /// The bytes of the elements if packed. It saturates, as a broadcast view can pass 64 bits.
  std::int64_t nbytes() const;
  /// The bytes from the first element to the end of the last, gaps included.
  std::int64_t extent_bytes() const;
  std::int64_t itemsize() const { return item_size(dtype()); }
  ScalarType dtype() const { return spec_.dtype; }
  Dynamism dynamism() const { return spec_.dynamism; }
  const Context& context() const { return spec_.context; }
  /// ExecuTorch's names for `itemsize`, `dtype` and `dynamism`.
  std::int64_t element_size() const { return itemsize(); }
  ScalarType scalar_type() const { return dtype(); }
  Dynamism shape_dynamism() const { return dynamism(); }

  Device device() const { return storage_ ? storage_->device() : Device{}; }
  DeviceType device_type() const { return device().type; }
  DeviceIndex device_index() const { return device().index; }
  const StoragePtr& storage() const { return storage_; }
  std::int64_t storage_offset() const { return spec_.storage_offset; }
  /// The first element. With no elements, the start of the storage.
  void* data_ptr() const;
  template <class T>
  T* data_ptr() const {
    return static_cast<T*>(data_ptr());
  }
  template <class T = void>
  const T* const_data_ptr() const {
    return data_ptr<const T>();
  }
  template <class T = void>
  T* mutable_data_ptr() const {
    return data_ptr<T>();
  }
  /// The value of a tensor of one element, on any device. Its dtype must cast to `T`.
  template <Value T>
  Result<T> item() const {
    T value{};
    return read_item(&value, kDtypeOf<T>).transform([&] { return value; });
  }

  bool defined() const { return storage_ != nullptr; }
  bool is_cpu() const { return device().is_cpu(); }
  bool is_cuda() const { return device().is_cuda(); }
  bool is_empty() const { return numel() == 0; }
  /// Whether the elements fill their span in some dim order.
  bool is_dense() const { return spec_.dense; }
  /// Whether they do so in row-major order.
  bool is_contiguous() const;
  /// The strides that reach the elements: `strides()`, with any wrapped one at its true value.
  Dims memory_strides() const;

  /// Lets go of the storage, and becomes undefined.
  void reset() { *this = Tensor(); }
  /// Moves to another buffer, which must hold the tensor.
  Status set_storage(StoragePtr storage);
  /// Becomes another view of the same storage. The offset stays unless one is given.
  Status set_sizes_and_strides(const Dims& sizes, const Dims& strides,
                               std::optional<std::int64_t> storage_offset = {});
  /// Takes new sizes within the capacity, keeping the rank, the dim order and the bytes.
  Status resize(const Dims& sizes);
  /// Copies the elements of a tensor with the same sizes and dtype, by logical index. Either may be
  /// on a device.
  Status copy_(const Tensor& source);
  /// A row-major copy on the same device.
  Result<TensorPtr> clone_contiguous() const;
  /// A copy with the same strides and no offset. What lies in the gaps is copied too.
  Result<TensorPtr> clone_strided() const;

  // PyTorch's views. Each result has the sizes, strides and offset that PyTorch gives, and shares
  // this tensor's storage unless it says that it copies.

  /// Dim `d` of the result is dim `axes[d]` of this.
  Result<TensorPtr> permute(const Dims& axes) const;
  /// Every `step`th index from `start` up to `end`. A negative bound counts from the end.
  Result<TensorPtr> slice(std::int64_t dim, std::int64_t start, std::int64_t end,
                          std::int64_t step = 1) const;
  /// Repeats dims of size 1, and adds leading dims. A size of -1 keeps the dim's own.
  Result<TensorPtr> expand(const Dims& sizes) const;
  /// The same elements under other sizes, of which one may be -1. Copies if no strides will do.
  Result<TensorPtr> reshape(const Dims& sizes, bool may_copy = true) const;
  Result<TensorPtr> view(const Dims& sizes) const { return reshape(sizes, false); }
  /// Any view of the storage. The offset stays unless one is given.
  Result<TensorPtr> as_strided(const Dims& new_sizes, const Dims& new_strides,
                               std::optional<std::int64_t> new_offset = {}) const;
  /// A view of this tensor if it is row-major already, and else a row-major copy.
  Result<TensorPtr> contiguous() const;

 private:
  Status read_item(void* value, ScalarType value_dtype) const;

  TensorSpec spec_;
  StoragePtr storage_;
  std::int64_t capacity_ = 0;
};

/// Gives a resolved tensor uninitialised CPU memory of its own.
Result<TensorPtr> allocate_tensor(const TensorSpec& spec);

/// The same on any device.
Result<TensorPtr> allocate_tensor_on(Device device, const TensorSpec& spec);

}  // namespace layoutcheck
