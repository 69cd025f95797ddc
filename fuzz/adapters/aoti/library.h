#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "layoutcheck/model/device.h"
#include "layoutcheck/model/dims.h"
#include "layoutcheck/model/dtype.h"

// The `aoti_torch_*` C interface, through which a model that AOTInductor compiled handles tensors.

namespace layoutcheck::aoti {

/// The library returned an error, or aborted on a failed check.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct OpaqueTensor;
using Handle = std::unique_ptr<OpaqueTensor, std::int32_t (*)(OpaqueTensor*)>;

/// What the library says of a tensor.
struct Description {
  Dims sizes;
  Dims strides;
  std::int64_t storage_offset = 0;
  std::int64_t numel = 0;
  std::int64_t storage_bytes = 0;
  std::byte* first_element = nullptr;
  std::optional<ScalarType> dtype;
  bool is_on_cpu = true;
};

/// A loaded library. Each call throws `Refusal` if the library refuses it.
class Library {
 public:
  /// Throws `CannotRun` if the file does not load, or lacks a function.
  explicit Library(const std::string& file);

  /// A library has the dtypes whose codes it exports.
  bool has(ScalarType dtype) const { return dtype_codes_[index_of(dtype)].has_value(); }

  Handle from_blob(void* data, IntList sizes, IntList strides, std::int64_t storage_offset,
                   ScalarType dtype, Device device) const;
  Handle empty_strided(IntList sizes, IntList strides, ScalarType dtype, Device device) const;
  Handle reinterpret(const Handle& source, IntList sizes, IntList strides,
                     std::int64_t offset_increment) const;
  Handle clone(const Handle& source) const;
  Handle clone_preserve_strides(const Handle& source) const;
  void copy(const Handle& to, const Handle& from) const;
  Description describe(const Handle& tensor) const;

 private:
  template <class... Arguments>
  using Function = std::int32_t (*)(Arguments...);
  template <class Value>
  using Getter = Function<OpaqueTensor*, Value*>;
  using List = const std::int64_t*;

  std::int32_t code_of(ScalarType dtype) const {
    return dtype_codes_[index_of(dtype)].value_or(-1);
  }
  std::int32_t code_of(Device device) const { return device.is_cpu() ? cpu_() : cuda_(); }
  Handle make(const auto& function, auto... arguments) const;

  std::array<std::optional<std::int32_t>, kCountOf<ScalarType>> dtype_codes_;
  Function<> cpu_{}, cuda_{};
  Function<void*, std::int64_t, List, List, std::int64_t, std::int32_t, std::int32_t, std::int32_t,
           OpaqueTensor**>
      from_blob_{};
  Function<std::int64_t, List, List, std::int32_t, std::int32_t, std::int32_t, OpaqueTensor**>
      empty_strided_{};
  Function<OpaqueTensor*, std::int64_t, List, List, std::int64_t, OpaqueTensor**> reinterpret_{};
  Function<OpaqueTensor*, OpaqueTensor**> clone_{}, clone_preserve_strides_{};
  Function<OpaqueTensor*, OpaqueTensor*, std::int32_t> copy_{};
  Function<OpaqueTensor*> delete_{};
  Getter<std::int64_t> dim_{}, numel_{}, storage_offset_{}, storage_size_{};
  Getter<std::int64_t*> sizes_{}, strides_{};
  Getter<std::int32_t> dtype_{}, device_type_{};
  Getter<void*> data_ptr_{};
};

}  // namespace layoutcheck::aoti
