#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "layoutcheck/model/outcome.h"

namespace layoutcheck {

/// The fields of an outcome that can be compared.
// clang-format off
enum class Field : std::uint8_t {
  Verdict, Step, Reason, Sizes, DimOrder, Strides, StorageOffset, Numel, Nbytes, Dtype, Device,
  Digest, EarlierDigests, Range, Elements, Overflow, CallResults,
};
// clang-format on

constexpr auto names(Field) {
  return word_list("verdict", "step", "reason", "sizes", "dim_order", "strides", "storage_offset",
                   "numel", "nbytes", "dtype", "device", "digest", "earlier_digests", "range",
                   "elements", "overflow", "call_results");
}

struct FieldSet {
  std::uint32_t bits = 0;  ///< By the position of each field in its enum.

  bool has(Field field) const { return (bits >> index_of(field) & 1U) != 0; }
  bool empty() const { return bits == 0; }
  friend bool operator==(FieldSet, FieldSet) = default;
  std::vector<Field> list() const {
    std::vector<Field> fields;
    std::ranges::copy_if(kAll<Field>, std::back_inserter(fields),
                         [&](Field field) { return has(field); });
    return fields;
  }
  void add(Field field) { bits |= 1U << index_of(field); }
  void remove(Field field) { bits &= ~(1U << index_of(field)); }
  void operator|=(FieldSet other) { bits |= other.bits; }
  FieldSet operator&(FieldSet other) const { return {bits & other.bits}; }
  FieldSet operator-(FieldSet other) const { return {bits & ~other.bits}; }
};

/// The fields that an outcome states.
inline FieldSet fields_in(const Outcome& o) {
  const auto set_of = [](const auto&... is_stated) {
    std::uint32_t bits = 0;
    unsigned position = 0;
    ((bits |= std::uint32_t{static_cast<bool>(is_stated)} << position++), ...);
    return FieldSet{bits};
  };
  return set_of(o.verdict, o.step, o.reason, o.sizes, o.dim_order, o.strides, o.storage_offset,
                o.numel, o.nbytes, o.dtype, o.device, o.digest, !o.earlier_digests.empty(), o.range,
                o.elements, o.overflow, !o.call_results.empty());
}

}  // namespace layoutcheck
