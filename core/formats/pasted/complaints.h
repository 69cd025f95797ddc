#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "layoutcheck/formats/pasted/pasted.h"

// One rule for the messages that no table can list: those of any library that say that a tensor is
// not contiguous, overlaps or is misaligned.

namespace layoutcheck {

/// What a library wants of a tensor.
enum class Demand : std::uint8_t {
  RowMajor,
  ChannelsLast,
  ChannelsLast3d,
  ColumnMajor,
  NoOverlap,
  Aligned,
  AlignedStrides
};

struct Complaint {
  std::int64_t line = 0;
  std::string text;
  Demand demand;
  Api api;
};

/// Nothing unless the line's words make one of those demands. Whether the line is an error is for
/// the caller to tell.
std::optional<Complaint> complaint_in(std::int64_t number, std::string_view line);

/// The answer. `layout` is the tensor that the message shows, if it shows one.
Pasted answer_to(const Complaint& complaint, const Pasted* layout);

/// What `.contiguous()` leaves as it is, and some kernels refuse: an address that is not a multiple
/// of 16, and an odd stride on a dim of size 1.
std::vector<std::string> oddities_that_contiguous_keeps(const Case& tensor);

}  // namespace layoutcheck
