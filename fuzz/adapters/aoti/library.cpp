#include "fuzz/adapters/aoti/library.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <exception>
#include <span>

#include "fuzz/adapters/abort_trap.h"
#include "fuzz/targets/target.h"

// ExecuTorch's own definitions of these two are weak, so that a program can replace them.
extern "C" {
[[noreturn]] void et_pal_abort() { layoutcheck::leave_trapped_call(); }

void et_pal_emit_log_message(std::uint64_t, int level, const char*, const char*, std::size_t,
                             const char* message, std::size_t) {
  if (level == 'E' || level == 'F') layoutcheck::keep_log_message(message, level == 'F');
}
}

namespace layoutcheck::aoti {
namespace {

// LibTorch's `from_blob` throws from a function that must not, which ends the process. That is a
// failed check with a message, so it counts as a refusal, as ExecuTorch's aborts do.
[[noreturn]] void leave_on_terminate() {
  if (!std::current_exception()) std::abort();
  try {
    throw;
  } catch (const std::exception& error) {
    const std::string_view text = error.what();
    keep_log_message(text.substr(0, text.find('\n')), true);
  }
  abi::__cxa_end_catch();  // The jump would leave the exception alive.
  leave_trapped_call();
}

void call(const auto& function, auto... arguments) {
  std::int32_t error = 0;
  const auto aborted = run_trapped([&] { error = function(arguments...); });
  // LibTorch keeps some of what a call allocates, even one that fails.
  keep_abandoned_memory();
  if (aborted) throw Refusal("it aborts: " + *aborted);
  if (error == 0) return;
  const std::string_view message = last_log_message();
  throw Refusal(
      fmt::format("it returns error {}{}{}", error, message.empty() ? "" : ": ", message));
}

}  // namespace

Library::Library(const std::string& file) {
  std::set_terminate(leave_on_terminate);
  void* const library = dlopen(file.c_str(), RTLD_NOW);
  if (library == nullptr) throw CannotRun(dlerror());
  const auto find = [&](std::string_view name) {
    return dlsym(library, fmt::format("aoti_torch_{}", name).c_str());
  };
  const auto load = [&]<class Pointer>(Pointer& function, std::string_view name) {
    function = reinterpret_cast<Pointer>(find(name));
    if (function == nullptr) throw CannotRun(fmt::format("{} has no aoti_torch_{}", file, name));
  };
  load(from_blob_, "create_tensor_from_blob");
  load(empty_strided_, "empty_strided");
  load(reinterpret_, "_reinterpret_tensor");
  load(clone_, "clone");
  load(clone_preserve_strides_, "clone_preserve_strides");
  load(copy_, "copy_");
  load(delete_, "delete_tensor_object");
  load(dim_, "get_dim");
  load(numel_, "get_numel");
  load(sizes_, "get_sizes");
  load(strides_, "get_strides");
  load(storage_offset_, "get_storage_offset");
  load(storage_size_, "get_storage_size");
  load(dtype_, "get_dtype");
  load(device_type_, "get_device_type");
  load(data_ptr_, "get_data_ptr");
  load(cpu_, "device_type_cpu");
  load(cuda_, "device_type_cuda");
  for (const ScalarType dtype : kAll<ScalarType>) {
    if (const auto code = reinterpret_cast<Function<>>(find(fmt::format("dtype_{}", dtype)))) {
      dtype_codes_[index_of(dtype)] = code();
    }
  }
}

Handle Library::make(const auto& function, auto... arguments) const {
  OpaqueTensor* made = nullptr;
  call(function, arguments..., &made);
  return {made, delete_};
}

Handle Library::from_blob(void* data, IntList sizes, IntList strides, std::int64_t storage_offset,
                          ScalarType dtype, Device device) const {
  return make(from_blob_, data, std::ssize(sizes), sizes.data(), strides.data(), storage_offset,
              code_of(dtype), code_of(device), device.is_cpu() ? -1 : device.index);
}

Handle Library::empty_strided(IntList sizes, IntList strides, ScalarType dtype,
                              Device device) const {
  return make(empty_strided_, std::ssize(sizes), sizes.data(), strides.data(), code_of(dtype),
              code_of(device), device.is_cpu() ? -1 : device.index);
}

Handle Library::reinterpret(const Handle& source, IntList sizes, IntList strides,
                            std::int64_t offset_increment) const {
  return make(reinterpret_, source.get(), std::ssize(sizes), sizes.data(), strides.data(),
              offset_increment);
}

Handle Library::clone(const Handle& source) const { return make(clone_, source.get()); }

Handle Library::clone_preserve_strides(const Handle& source) const {
  return make(clone_preserve_strides_, source.get());
}

void Library::copy(const Handle& to, const Handle& from) const {
  call(copy_, to.get(), from.get(), 0);
}

Description Library::describe(const Handle& tensor) const {
  const auto get = [&]<class Value>(Getter<Value> getter) {
    Value value{};
    call(getter, tensor.get(), &value);
    return value;
  };
  const auto rank = static_cast<std::size_t>(get(dim_));
  Description description{.sizes = std::span(get(sizes_), rank),
                          .strides = std::span(get(strides_), rank),
                          .storage_offset = get(storage_offset_),
                          .numel = get(numel_),
                          .storage_bytes = get(storage_size_),
                          .first_element = static_cast<std::byte*>(get(data_ptr_)),
                          .dtype = {},
                          .is_on_cpu = get(device_type_) == cpu_()};
  const std::int32_t code = get(dtype_);
  for (const ScalarType dtype : kAll<ScalarType>) {
    if (dtype_codes_[index_of(dtype)] == code) description.dtype = dtype;
  }
  return description;
}

}  // namespace layoutcheck::aoti
