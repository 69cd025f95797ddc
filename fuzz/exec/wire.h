#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "layoutcheck/model/any_case.h"
#include "layoutcheck/model/outcome.h"

// Cases and outcomes as bytes, between two programs that were built from the same source. `carry`
// lists a type's parts once, for both a `WireWriter` and a `WireReader`.

namespace layoutcheck {

/// The bytes do not fit their place, or are no value of their type.
struct WireError : std::runtime_error {
  WireError() : std::runtime_error("the shared memory is too small, or was overwritten") {}
};

class WireWriter {
 public:
  explicit WireWriter(std::span<std::byte> room) : room_(room) {}

  [[gnu::always_inline]] void bytes(const void* from, std::size_t count) {
    if (count > room_.size() - used_) throw WireError();
    if (count > 0) std::memcpy(room_.data() + used_, from, count);
    used_ += count;
  }
  /// Carries a number that is at most `most`, and returns it.
  template <class Number>
  [[gnu::always_inline]] Number bounded(Number number, std::size_t /*most*/ = 0) {
    bytes(&number, sizeof number);
    return number;
  }
  std::size_t used() const { return used_; }
  std::size_t left() const { return room_.size() - used_; }

 private:
  std::span<std::byte> room_;
  std::size_t used_ = 0;
};

/// Trusts nothing that it reads, since the writer's memory may be corrupt.
class WireReader {
 public:
  explicit WireReader(std::span<const std::byte> rest) : rest_(rest) {}

  [[gnu::always_inline]] void bytes(void* to, std::size_t count) {
    if (count > rest_.size()) throw WireError();
    if (count > 0) std::memcpy(to, rest_.data(), count);
    rest_ = rest_.subspan(count);
  }
  template <class Number>
  [[gnu::always_inline]] Number bounded(Number number, std::size_t most) {
    bytes(&number, sizeof number);
    if (number > most) throw WireError();
    return number;
  }
  std::size_t left() const { return rest_.size(); }

 private:
  std::span<const std::byte> rest_;
};

/// A writer's values are const, and a reader's are not.
template <class Value, class Plain>
concept Is = std::same_as<std::remove_const_t<Value>, Plain>;

template <class Value>
concept AnyBits = (std::is_arithmetic_v<Value> && !Is<Value, bool>) || Is<Value, std::byte> ||
                  Is<Value, Digest> || Is<Value, TensorId> || Is<Value, ValueRange>;

template <class Wire, class Value>
inline void carry(Wire& wire, Value& value);

void carry_all(auto& wire, auto&... values) { (carry(wire, values), ...); }

template <class Wire, class List>
void carry_list(Wire& wire, List& list) {
  using Item = std::ranges::range_value_t<List>;
  // An item of any other type takes a byte at least, but far more memory.
  constexpr std::size_t kMostOthers = 1U << 16U;
  const std::uint32_t count =
      wire.bounded(static_cast<std::uint32_t>(list.size()),
                   AnyBits<Item> ? wire.left() / sizeof(Item) : kMostOthers);
  if constexpr (std::same_as<List, Dims>) {
    list.resize_for_overwrite(count);
  } else if constexpr (!std::is_const_v<List>) {
    list.resize(count);
  }
  if constexpr (AnyBits<Item>) {
    wire.bytes(list.data(), count * sizeof(Item));
  } else {
    for (auto& item : list) carry(wire, item);
  }
}

template <class Wire, class Variant>
void carry_variant(Wire& wire, Variant& variant) {
  constexpr std::size_t kCount = std::variant_size_v<Variant>;
  const std::size_t index = wire.bounded(static_cast<std::uint8_t>(variant.index()), kCount - 1);
  if constexpr (!std::is_const_v<Variant>) {
    [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      ((index == kIndex && variant.index() != kIndex ? void(variant.template emplace<kIndex>())
                                                     : void()),
       ...);
    }(std::make_index_sequence<kCount>());
  }
  std::visit([&](auto& held) { carry(wire, held); }, variant);
}

/// A reader overwrites all of `value`, and reuses its memory.
template <class Wire, class Value>
inline void carry(Wire& wire, Value& value) {
  using Plain = std::remove_const_t<Value>;
  constexpr bool kReads = !std::is_const_v<Value>;
  if constexpr (AnyBits<Value>) {
    wire.bytes(&value, sizeof value);
  } else if constexpr (std::same_as<Plain, bool>) {
    const bool flag = wire.bounded(static_cast<std::uint8_t>(value), 1) != 0;
    if constexpr (kReads) value = flag;
  } else if constexpr (std::is_enum_v<Plain>) {
    const auto number = wire.bounded(static_cast<std::uint8_t>(value), kCountOf<Plain> - 1);
    if constexpr (kReads) value = static_cast<Plain>(number);
  } else if constexpr (std::ranges::range<Plain>) {
    carry_list(wire, value);
  } else if constexpr (requires { value.has_value(); }) {
    const bool is_set = wire.bounded(static_cast<std::uint8_t>(value.has_value()), 1) != 0;
    if constexpr (kReads) {
      if (is_set != value.has_value()) is_set ? void(value.emplace()) : value.reset();
    }
    if (value) carry(wire, *value);
  } else if constexpr (requires { value.index(); }) {
    carry_variant(wire, value);
  } else if constexpr (Is<Value, Device>) {
    carry_all(wire, value.type, value.index);
  } else if constexpr (Is<Value, Argument>) {
    carry(wire, value.value);
  } else if constexpr (Is<Value, CallResult>) {
    carry_all(wire, value.sizes, value.dtype, value.data);
  } else if constexpr (Is<Value, CallTensor>) {
    carry_all(wire, value.sizes, value.dim_order, value.strides, value.storage_offset, value.dtype,
              value.elements, value.min, value.max, value.seed, value.repeats, value.written,
              value.optional, value.is_conjugate, value.is_negative, value.is_fenced);
  } else if constexpr (Is<Value, OperatorCall>) {
    carry_all(wire, value.profile, value.name, value.schema, value.args, value.out, value.tensors,
              value.filler, value.threads);
  } else if constexpr (Is<Value, ProgramInput>) {
    carry_all(wire, value.tensor, value.role, value.shares);
  } else if constexpr (Is<Value, ProgramNode>) {
    carry_all(wire, value.name, value.args, value.result);
  } else if constexpr (Is<Value, ProgramCase>) {
    carry_all(wire, value.inputs, value.nodes, value.outputs, value.second_call, value.quantize,
              value.backward);
  } else if constexpr (!Is<Value, std::monostate>) {
    if constexpr (Is<Value, Case>) carry(wire, value.profile);
    if constexpr (Is<Value, Outcome>) {
      carry(wire, value.message);
    } else {
      carry(wire, value.op);
    }
    Plain::for_each_member([&](auto, auto member) { carry(wire, value.*member); });
  }
}

}  // namespace layoutcheck
