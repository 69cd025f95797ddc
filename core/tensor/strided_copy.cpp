#include "layoutcheck/tensor/strided_copy.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <span>
#include <utility>

#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {
namespace {

// One loop of the copy, with its steps in bytes.
struct Loop {
  std::ptrdiff_t count;
  std::ptrdiff_t to_step;
  std::ptrdiff_t from_step;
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
  if (std::cmp_equal(line.to_step, ItemSize) && line.from_step == line.to_step) {
    std::memcpy(to, from, static_cast<std::size_t>(line.count) * ItemSize);
    return;
  }
#pragma GCC unroll 4
  for (std::ptrdiff_t i = 0; i < line.count; ++i) {
    std::memcpy(to + (i * line.to_step), from + (i * line.from_step), ItemSize);
  }
}

// The two sides run along different dims. Each square tile passes through a buffer, so that both
// sides are walked along their cache lines: lines a power of two apart would evict one another.
template <std::size_t ItemSize>
void copy_tiled(Loop along_to, Loop along_from, std::byte* to, const std::byte* from) {
  constexpr auto kItem = static_cast<std::ptrdiff_t>(ItemSize);
  constexpr std::ptrdiff_t kTile = ItemSize <= 4 ? 64 : 32;
  constexpr std::ptrdiff_t kRowBytes = kTile * kItem;
  std::array<std::byte, kTile * kRowBytes> tile;
  for (std::ptrdiff_t row = 0; row < along_from.count; row += kTile) {
    const std::ptrdiff_t rows = std::min(kTile, along_from.count - row);
    for (std::ptrdiff_t column = 0; column < along_to.count; column += kTile) {
      const std::ptrdiff_t columns = std::min(kTile, along_to.count - column);
      const std::byte* const source =
          from + (row * along_from.from_step) + (column * along_to.from_step);
      std::byte* const target = to + (row * along_from.to_step) + (column * along_to.to_step);
      for (std::ptrdiff_t i = 0; i < columns; ++i) {
        copy_line<ItemSize>({rows, kItem, along_from.from_step}, &tile[i * kRowBytes],
                            source + (i * along_to.from_step));
      }
      for (std::ptrdiff_t i = 0; i < rows; ++i) {
        copy_line<ItemSize>({columns, along_to.to_step, kRowBytes},
                            target + (i * along_from.to_step), &tile[i * kItem]);
      }
    }
  }
}

// One side has a short line, such as three channels, so the long one goes inside, in pieces.
template <std::size_t ItemSize>
void copy_narrow(Loop narrow, Loop wide, std::byte* to, const std::byte* from) {
  constexpr std::ptrdiff_t kPiece = 256;
  for (std::ptrdiff_t start = 0; start < wide.count; start += kPiece) {
    const Loop piece{std::min(kPiece, wide.count - start), wide.to_step, wide.from_step};
    for (std::ptrdiff_t i = 0; i < narrow.count; ++i) {
      copy_line<ItemSize>(piece, to + (i * narrow.to_step) + (start * wide.to_step),
                          from + (i * narrow.from_step) + (start * wide.from_step));
    }
  }
}

template <std::size_t ItemSize>
void copy_loops(std::span<Loop> loops, std::byte* to, const std::byte* from) {
  const Loop line = loops.front();
  const auto outer = loops.subspan(1);
  const auto nearest = std::ranges::min_element(outer, {}, &Loop::from_step);
  if (nearest == outer.end() || nearest->from_step >= line.from_step) {
    for_each_position(outer, to, from, [&](std::byte* start, const std::byte* source) {
      copy_line<ItemSize>(line, start, source);
    });
    return;
  }
  std::rotate(outer.begin(), nearest, nearest + 1);
  for_each_position(outer.subspan(1), to, from, [&](std::byte* plane, const std::byte* source) {
    const auto [narrow, wide] = std::ranges::minmax(line, outer.front(), {}, &Loop::count);
    if (narrow.count < 8) {
      copy_narrow<ItemSize>(narrow, wide, plane, source);
    } else {
      copy_tiled<ItemSize>(line, outer.front(), plane, source);
    }
  });
}

}  // namespace

void strided_copy(IntList sizes, std::int64_t itemsize, void* to, IntList to_strides,
                  const void* from, IntList from_strides) {
  // Innermost first in the destination, with dims that are adjacent on both sides made one.
  std::array<Loop, kMaxPyTorchRank> loops;
  loops[0] = {1, 0, 0};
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
