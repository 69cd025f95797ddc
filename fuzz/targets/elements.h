#pragma once

#include <cstdint>
#include <vector>

#include "layoutcheck/model/case.h"
#include "layoutcheck/model/outcome.h"
#include "layoutcheck/tensor/values.h"

// A target's side of comparing data: the fill and the digest of docs/targets.md.

namespace layoutcheck {

/// The value at a position in a case's buffer.
template <Value T>
constexpr T value_at_position(std::int64_t position) {
  const std::int64_t value = ((position * 37) + 11) % 251;
  if constexpr (std::same_as<T, bool>) {
    return value % 2 != 0;
  } else {
    return convert<T>(std::is_unsigned_v<T> ? value : value - 125);
  }
}

/// Fills as many whole elements as fit. A dtype without values is left as it is.
void fill_by_position(void* buffer, std::int64_t nbytes, ScalarType dtype);

/// A filled buffer for a case that borrows one. It is never empty, and holds the whole tensor
/// even if the case says that it does not, so that a faulty target reads nothing wild.
std::vector<std::uint8_t> borrowed_buffer(const Case& test, DataUse data);

/// The buffer of a `from_bytes` case.
std::vector<std::uint8_t> owned_bytes(const Case& test);

/// A tensor in host memory, as its target describes it.
struct HostElements {
  const void* first;
  IntList sizes;
  IntList strides;
  ScalarType dtype;
};

/// A tensor of a dtype without values hashes as if it were empty.
Digest digest_of(const HostElements& tensor);

/// Sets what an accepted outcome says of the data: the digest, or for a random op the range.
void report_elements(const HostElements& tensor, Op op, DataUse data, Outcome& outcome);

}  // namespace layoutcheck
