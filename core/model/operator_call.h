#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "layoutcheck/model/case.h"

namespace layoutcheck {

inline constexpr std::int64_t kMaxCallElements = std::int64_t{1} << 24U;

/// A tensor that is passed to an operator. Its elements belong to logical indices, so they stay the
/// same when its layout changes.
struct CallTensor {
  Dims sizes{};
  Dims dim_order{};  ///< Empty for row-major, or if `strides` are given.
  Dims strides{};    ///< Empty for dense ones.
  std::int64_t storage_offset = 0;
  ScalarType dtype = ScalarType::Float;

  /// The elements in logical order. If there are none, they are spread from `min` to `max` in an
  /// order that `seed` picks, and are the same along each dim in `repeats`.
  std::vector<double> elements{};
  double min = -2;
  double max = 2;
  std::int64_t seed = 0;
  std::vector<std::int64_t> repeats{};

  bool written = false;   ///< An input that the operator changes, or an output.
  bool optional = false;  ///< An entry of a list that may also hold nulls.
  /// PyTorch's lazy bits: memory holds the conjugate, or the negative, of each element.
  bool is_conjugate = false;
  bool is_negative = false;
  bool is_fenced = false;  ///< Its buffer ends at a page that cannot be read.
};

/// Elements are compared by their bits, so that a tensor with a NaN equals itself.
inline bool same_but_for_layout(const CallTensor& a, const CallTensor& b) {
  constexpr auto kBits = [](double number) { return std::bit_cast<std::uint64_t>(number); };
  return a.seed == b.seed && a.dtype == b.dtype && a.min == b.min && a.max == b.max &&
         a.written == b.written && a.optional == b.optional && a.sizes == b.sizes &&
         std::ranges::equal(a.elements, b.elements, {}, kBits, kBits) && a.repeats == b.repeats;
}

inline bool operator==(const CallTensor& a, const CallTensor& b) {
  return a.dim_order == b.dim_order && a.strides == b.strides &&
         a.storage_offset == b.storage_offset && a.is_conjugate == b.is_conjugate &&
         a.is_negative == b.is_negative && a.is_fenced == b.is_fenced && same_but_for_layout(a, b);
}

/// The position of a tensor in `OperatorCall::tensors`.
enum class TensorId : std::uint32_t {};

/// One value of an operator's schema. A dtype is its name, as text.
struct Argument {
  using List = std::vector<Argument>;
  std::variant<std::monostate, bool, std::int64_t, double, std::string, TensorId, List> value{};

  template <class Value>
  const Value* as() const {
    return std::get_if<Value>(&value);
  }
  template <class Value>
  Value* as() {
    return std::get_if<Value>(&value);
  }
  template <class Value>
  bool is() const {
    return std::holds_alternative<Value>(value);
  }
  bool is_null() const { return value.index() == 0; }

  friend bool operator==(const Argument&, const Argument&) = default;
};

/// The second kind of case: one call of an operator, such as `aten::flip.out`.
struct OperatorCall {
  /// What bytes hold that no element was written to.
  static constexpr std::int64_t kDefaultFiller = 0x5A;

  Profile profile = Profile::Portable;
  std::string name{};
  std::string schema{};  ///< Only of an operator that is neither ATen's nor ExecuTorch's.
  Argument::List args{};
  Argument::List out{};
  std::vector<CallTensor> tensors{};  ///< Those of `args` and then of `out`, in order.
  std::int64_t filler = kDefaultFiller;
  std::int64_t threads = 1;  ///< How many the kernel may use.

  const CallTensor& operator[](TensorId id) const { return tensors[static_cast<std::size_t>(id)]; }
  CallTensor& operator[](TensorId id) { return tensors[static_cast<std::size_t>(id)]; }
  /// Adds a tensor, and returns the argument that stands for it.
  Argument add(CallTensor tensor) {
    tensors.push_back(std::move(tensor));
    return {static_cast<TensorId>(tensors.size() - 1)};
  }

  friend bool operator==(const OperatorCall&, const OperatorCall&) = default;
};

/// Calls `visit(TensorId)` for each tensor in an argument or a list of them, in order.
void for_each_tensor(auto& arguments, const auto& visit) {
  for (auto& argument : arguments) {
    if (auto* const id = argument.template as<TensorId>()) visit(*id);
    if (auto* const list = argument.template as<Argument::List>()) {
      for (auto& entry : *list) {
        if (auto* const id = entry.template as<TensorId>()) visit(*id);
      }
    }
  }
}

/// How many of a call's tensors are in `args`. The rest are in `out`.
inline std::size_t count_inputs(const OperatorCall& call) {
  std::size_t count = 0;
  for_each_tensor(call.args, [&](TensorId) { ++count; });
  return count;
}

/// How many small calls take as long as this one, by a rough count of its elements.
inline std::int64_t weight_of(const OperatorCall& call) {
  constexpr double kElementsPerUnit = 32768;
  double elements = 0;
  for (const CallTensor& tensor : call.tensors) {
    double count = 1;
    for (const std::int64_t size : tensor.sizes) count *= static_cast<double>(size);
    elements += count;
  }
  return 1 + static_cast<std::int64_t>(std::clamp(elements / kElementsPerUnit, 0.0, 512.0));
}

/// The tensor that a call returns, if it is just one: its only output, or else the only argument
/// that it writes.
inline std::optional<TensorId> returned_tensor(const OperatorCall& call) {
  std::vector<TensorId> written;
  for (const Argument& argument : call.out.empty() ? call.args : call.out) {
    const auto* const id = argument.as<TensorId>();
    if (id != nullptr && call[*id].written) written.push_back(*id);
  }
  return written.size() == 1 && call.out.size() <= 1 ? std::optional(written[0]) : std::nullopt;
}

/// Drops the tensors that no argument names, and puts the rest back in order.
inline void renumber_tensors(OperatorCall& call) {
  const std::vector<CallTensor> old = std::exchange(call.tensors, {});
  const auto keep = [&](TensorId& id) {
    id = std::get<TensorId>(call.add(old[static_cast<std::size_t>(id)]).value);
  };
  for_each_tensor(call.args, keep);
  for_each_tensor(call.out, keep);
}

/// Whether two calls are the same but for their threads and the layouts of their tensors.
inline bool same_but_for_layouts(const OperatorCall& a, const OperatorCall& b) {
  return a.profile == b.profile && a.filler == b.filler && a.name == b.name &&
         a.schema == b.schema && a.args == b.args && a.out == b.out &&
         std::ranges::equal(a.tensors, b.tensors, same_but_for_layout);
}

}  // namespace layoutcheck
