#include "layoutcheck/tensor/strided_copy.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <span>

#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {
namespace {

// One loop of the copy, with its steps in bytes.
struct Loop {
  std::ptrdiff_t count = 1;
  std::ptrdiff_t to_step = 0;
  std::ptrdiff_t from_step = 0;
};

// Runs `body` at each position of the loops, of which the first is the innermost.
template <class Body>
void for_each_position(std::span<const Loop> loops, std::byte* to, const std::byte* from,
                       const Body& body) {
  if (loops.empty()) {
    body(to, from);
    return;
  }
  const Loop outer = loops.back();
  for (std::ptrdiff_t i = 0; i < outer.count; ++i) {
    for_each_position(loops.first(loops.size() - 1), to + (i * outer.to_step),
                      from + (i * outer.from_step), body);
  }
}

template <std::size_t ItemSize>
void copy_line(Loop line, std::byte* to, const std::byte* from) {
#pragma GCC unroll 4
  for (std::ptrdiff_t i = 0; i < line.count; ++i) {
    std::memcpy(to + (i * line.to_step), from + (i * line.from_step), ItemSize);
  }
}

// The two sides run along different dims. Square tiles keep the cache lines of both in use.
template <std::size_t ItemSize>
void copy_tiled(Loop along_to, Loop along_from, std::byte* to, const std::byte* from) {
  constexpr std::ptrdiff_t kTile = 32;
  // A short line, such as three channels, would spend its time on the loop around it.
  if (along_to.count < 8 && along_from.count > along_to.count) std::swap(along_to, along_from);
  for (std::ptrdiff_t row = 0; row < along_from.count; row += kTile) {
    const std::ptrdiff_t row_end = std::min(row + kTile, along_from.count);
    for (std::ptrdiff_t column = 0; column < along_to.count; column += kTile) {
      const Loop line{std::min(kTile, along_to.count - column), along_to.to_step,
                      along_to.from_step};
      for (std::ptrdiff_t i = row; i < row_end; ++i) {
        copy_line<ItemSize>(line, to + (i * along_from.to_step) + (column * line.to_step),
                            from + (i * along_from.from_step) + (column * line.from_step));
      }
    }
  }
}

template <std::size_t ItemSize>
void copy_loops(std::span<Loop> loops, std::byte* to, const std::byte* from) {
  constexpr auto kStep = static_cast<std::ptrdiff_t>(ItemSize);
  const Loop line = loops.front();
  const auto outer = loops.subspan(1);
  if (line.to_step == kStep && line.from_step == kStep) {
    for_each_position(outer, to, from, [&](std::byte* run, const std::byte* source) {
      std::memcpy(run, source, static_cast<std::size_t>(line.count) * ItemSize);
    });
    return;
  }
  const auto nearest = std::ranges::min_element(outer, {}, &Loop::from_step);
  if (nearest == outer.end() || nearest->from_step >= line.from_step) {
    for_each_position(outer, to, from, [&](std::byte* start, const std::byte* source) {
      copy_line<ItemSize>(line, start, source);
    });
    return;
  }
  std::rotate(outer.begin(), nearest, nearest + 1);
  for_each_position(outer.subspan(1), to, from, [&](std::byte* plane, const std::byte* source) {
    copy_tiled<ItemSize>(line, outer.front(), plane, source);
  });
}

}  // namespace

void strided_copy(IntList sizes, std::int64_t itemsize, void* to, IntList to_strides,
                  const void* from, IntList from_strides) {
  // Innermost first in the destination, with dims that are adjacent on both sides made one.
  std::array<Loop, kMaxRank> loops;
  std::size_t depth = 0;
  const Dims order = order_by_strides(to_strides);
  for (const std::int64_t dim : std::views::reverse(order)) {
    if (sizes[dim] == 1) continue;
    const Loop next{static_cast<std::ptrdiff_t>(sizes[dim]),
                    static_cast<std::ptrdiff_t>(to_strides[dim] * itemsize),
                    static_cast<std::ptrdiff_t>(from_strides[dim] * itemsize)};
    Loop* const inner = depth > 0 ? &loops[depth - 1] : nullptr;
    if (inner != nullptr && next.to_step == inner->to_step * inner->count &&
        next.from_step == inner->from_step * inner->count) {
      inner->count *= next.count;
    } else {
      loops[depth++] = next;
    }
  }

  const std::span used(loops.data(), std::max<std::size_t>(depth, 1));
  auto* const target = static_cast<std::byte*>(to);
  const auto* const source = static_cast<const std::byte*>(from);
  switch (itemsize) {
    case 1: return copy_loops<1>(used, target, source);
    case 2: return copy_loops<2>(used, target, source);
    case 4: return copy_loops<4>(used, target, source);
    case 8: return copy_loops<8>(used, target, source);
    default: return copy_loops<16>(used, target, source);
  }
}

}  // namespace layoutcheck
