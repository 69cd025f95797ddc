#include "fuzz/generate/layouts.h"

#include <algorithm>
#include <bit>

#include "fuzz/generate/arithmetic.h"

namespace layoutcheck {
namespace {

constexpr std::int64_t power_of_two(std::int64_t exponent) { return std::int64_t{1} << exponent; }

std::size_t draw_rank(Random& random) {
  if (random.percent(90)) {
    return random.one_of({0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 5, 5, 5, 6});
  }
  return random.one_of({7, 8, 9, 11, 13, 15, 16, 16, 16, 16, 16, 17, 17, 18});
}

// Sizes that each fit `size_bits`, and whose product is at or beside 2^exponent.
Dims draw_factors(Random& random, std::int64_t exponent, std::int64_t size_bits) {
  if (random.percent(28)) {  // Exactly 2^exponent - 1, the largest value of a type.
    if (exponent <= size_bits + 1) return {kLargestInteger >> (63 - exponent)};
    if (exponent == 63) return {153092023, 92737, 649657};
    if (exponent % 2 == 0 && exponent / 2 <= size_bits) {
      return {power_of_two(exponent / 2) - 1, power_of_two(exponent / 2) + 1};
    }
  }
  const bool powers_only = random.percent(65);
  std::int64_t parts =
      std::max((exponent + size_bits - 1) / size_bits, random.one_of({1, 2, 2, 2, 3, 3, 4}));
  std::uint64_t room = ~std::uint64_t{0} >> (64 - exponent);  // What the rest may multiply to.
  Dims factors;
  for (std::int64_t bits_left = exponent; parts > 1; --parts) {
    const std::int64_t fewest = std::max<std::int64_t>(1, bits_left - ((parts - 1) * size_bits));
    const std::int64_t bits = random.between(fewest, std::min(size_bits, bits_left - parts + 1));
    const auto extra =
        powers_only ? 0 : static_cast<std::int64_t>(random.bits() >> (64 - bits)) / 4;
    factors.push_back(power_of_two(bits) + extra);
    room /= static_cast<std::uint64_t>(power_of_two(bits) + extra);
    bits_left -= bits;
  }
  factors.push_back(static_cast<std::int64_t>(room) + random.one_of({0, 0, 1, 1, 2}));
  return factors;
}

void change_length(Random& random, Dims& values, std::int64_t extra) {
  if (values.size() > 1 && random.percent(50)) {
    values.erase(values.size() - 1);
  } else {
    values.push_back(extra);
  }
}

std::int64_t draw_beyond_32_bits(Random& random, std::int64_t value) {
  return random.one_of({power_of_two(31), -power_of_two(31) - 1,
                        wrapping_add(value, power_of_two(32)), kLargestInteger});
}

}  // namespace

Dims draw_order(Random& random, std::size_t rank) {
  Dims order = Dims::iota(rank);
  const std::size_t kind = random.below(10);
  if (rank < 2 || kind < 3) return order;
  if (kind < 6 && rank >= 3) {
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  } else if (kind < 7) {
    const std::size_t first = random.below(rank - 1);
    std::swap(order[first], order[first + 1]);
  } else {
    random.shuffle(order);
  }
  return order;
}

Shape draw_small_shape(Random& random) {
  const std::size_t rank = draw_rank(random);
  Shape shape{{}, draw_order(random, rank)};
  shape.sizes.resize_for_overwrite(rank);
  for (std::int64_t& size : shape.sizes) {
    size = rank <= 4   ? random.one_of({1, 1, 2, 2, 2, 3, 3, 4, 5, 7})
           : rank <= 6 ? random.one_of({1, 1, 2, 2, 3, 4})
                       : random.one_of({1, 1, 1, 1, 1, 2, 2, 3});
  }
  if (rank == 0) return shape;
  // Past the tiles of a copy, and the reach of 8-bit counters.
  if (rank <= 4 && random.percent(4)) {
    random.entry(shape.sizes) = random.one_of({8, 16, 31, 32, 33, 65, 128, 256, 257});
  }
  if (rank <= 3 && random.percent(2)) random.entry(shape.sizes) = random.between(8, 70);
  for (std::size_t chance = 12; random.percent(chance); chance = 25) random.entry(shape.sizes) = 0;
  return shape;
}

Shape draw_tile_edge_shape(Random& random) {
  Dims sizes;
  sizes.resize_for_overwrite(random.one_of({1, 1, 2, 2, 2, 3, 4, 5}));
  for (std::int64_t& size : sizes) size = random.between(1, sizes.size() > 2 ? 2 : 3);
  const std::int64_t tile = random.one_of({8, 16, 32, 32, 64, 64, 128, 256});
  random.entry(sizes) = tile + random.one_of({-1, 0, 1, 1});
  return {sizes, draw_order(random, sizes.size())};
}

Shape draw_boundary_shape(Random& random, Profile profile, std::int64_t itemsize) {
  const bool is_wide = has_64_bit_sizes(profile);
  std::int64_t exponent = is_wide ? random.one_of({16, 31, 31, 32, 32, 53, 63, 63, 63, 64})
                                  : random.one_of({16, 24, 31, 31, 31, 31, 32, 32, 63, 64});
  if (random.percent(25)) exponent -= std::countr_zero(static_cast<std::uint64_t>(itemsize));
  Dims physical = draw_factors(random, exponent, is_wide ? 62 : 30);
  random.shuffle(physical);
  // With a dim outside it, the product is a stride too.
  if (random.percent(55)) physical.insert(0, random.one_of({0, 0, 1, 1, 2, 3}));
  for (std::int64_t extra = random.one_of({0, 0, 0, 1, 1, 2}); extra > 0; --extra) {
    const std::size_t position = random.below(physical.size() + 1);
    physical.insert(position, random.one_of({0, 1, 1, 1, 2}));
  }
  Shape shape{physical, draw_order(random, physical.size())};
  if (random.percent(4)) {  // A 0 that hides the product in index order, and not in memory order.
    physical.push_back(0);
    shape.sizes.push_back(0);
    for (std::int64_t& dim : shape.order) ++dim;
    shape.order.push_back(0);
  }
  for (std::size_t i = 0; i < physical.size(); ++i) shape.sizes[shape.order[i]] = physical[i];
  return shape;
}

void describe_dense(Random& random, const Shape& shape, Profile profile, bool may_give_order,
                    LayoutLists out) {
  out.sizes = shape.sizes;
  out.dim_order.clear();
  out.strides.clear();
  const std::size_t form = random.below(10);
  if (form < 2) return;
  if (may_give_order && form < 7) out.dim_order = shape.order;
  // PyTorch takes an order or strides, and never both.
  if (may_give_order && form < (profile == Profile::PyTorch ? 7U : 5U)) return;
  out.strides = strides_for(shape.sizes, shape.order, profile);
  if (!random.percent(25)) return;
  for (std::size_t dim = 0; dim < shape.sizes.size(); ++dim) {
    if (shape.sizes[dim] != 1 || random.percent(30)) continue;
    const std::int64_t tied = random.entry(out.strides);
    out.strides[dim] =
        random.one_of({0, 1, 1, tied, tied, tied, 1000, limits_of(profile).size, -1});
  }
}

Dims draw_view_strides(Random& random, const Shape& shape, Profile profile) {
  Dims strides = shape.sizes;
  const std::size_t gap_chance = random.one_of({0, 30, 30, 60}) / (shape.sizes.size() > 6 ? 6 : 1);
  std::int64_t reach = 1;
  for (const std::int64_t dim : std::views::reverse(shape.order)) {
    if (random.percent(gap_chance)) {
      reach = saturating_add(reach, random.one_of({1, 1, 2, 3, reach}));
    }
    strides[dim] = std::min(reach, limits_of(profile).size);
    reach = saturating_multiply(reach, std::max<std::int64_t>(shape.sizes[dim], 1));
  }
  if (!strides.empty() && random.percent(22)) {
    const std::int64_t tied = random.entry(strides);
    std::int64_t& stride = random.entry(strides);
    stride = random.one_of({0, 0, 1, tied, stride - 1, stride - 1, stride / 2});
  }
  return strides;
}

std::int64_t reverse_some_dims(Random& random, const Dims& sizes, Dims& strides) {
  std::int64_t moved = 0;
  for (std::size_t dim = 0; dim < strides.size(); ++dim) {
    if (random.percent(50)) continue;
    moved = wrapping_add(
        moved, wrapping_multiply(std::max<std::int64_t>(sizes[dim], 1) - 1, strides[dim]));
    strides[dim] = wrapping_multiply(strides[dim], -1);
  }
  return random.percent(15) ? wrapping_add(moved, -1) : moved;
}

std::int64_t draw_error(Random& random) {
  return random.one_of({-1, -1, -1, 1, 1, 1, 2, -2, 256, 65536, 65536, power_of_two(32)});
}

void break_sizes(Random& random, Profile profile, Dims& sizes) {
  if (sizes.empty()) sizes.push_back(1);
  std::int64_t& size = random.entry(sizes);
  if (!has_64_bit_sizes(profile) && random.percent(25)) {
    size = draw_beyond_32_bits(random, size);
    return;
  }
  size = random.one_of({-1, -1, -2, ~size, -limits_of(profile).size - 1});
  if (sizes.size() > 1 && random.percent(40)) {  // Two negatives make a plausible count.
    const std::size_t dim = random.below(sizes.size() - 1);
    size = magnitude(size);
    for (const std::size_t negated : {dim, dim + 1}) sizes[negated] = -magnitude(sizes[negated]);
  }
}

void break_order(Random& random, const Shape& shape, Dims& dim_order) {
  dim_order = shape.order;
  const std::int64_t rank = std::ssize(dim_order);
  if (rank == 0 || random.percent(30)) {
    change_length(random, dim_order, rank);
    return;
  }
  const std::int64_t other = random.entry(dim_order);
  std::int64_t& dim = random.entry(dim_order);
  dim = random.one_of({other, other, other, other, rank, rank, -1, dim - rank, dim + 32, 255,
                       dim + 256, dim + power_of_two(32)});
}

void break_strides(Random& random, const Shape& shape, Profile profile, std::int64_t itemsize,
                   Dims& strides) {
  if (strides.empty()) strides = strides_for(shape.sizes, shape.order, profile);
  const std::size_t kind = random.below(20);
  if (strides.empty() || kind < 3) {
    change_length(random, strides, 1);
  } else if (kind < 4) {  // As NumPy gives them.
    for (std::int64_t& stride : strides) {
      stride = wrap_to(profile, wrapping_multiply(stride, itemsize));
    }
  } else if (kind < 7) {
    std::int64_t& first = random.entry(strides);
    std::swap(first, random.entry(strides));
  } else if (kind < 8) {
    std::int64_t& stride = random.entry(strides);
    stride = draw_beyond_32_bits(random, stride);
  } else {
    std::int64_t& stride = random.entry(strides);
    const std::int64_t near = wrapping_add(stride, draw_error(random));
    stride = wrap_to(profile, random.one_of({near, near, near, 0, wrapping_multiply(stride, -1),
                                             wrapping_multiply(stride, 2)}));
  }
}

void break_layout(Random& random, const Shape& shape, Profile profile, std::int64_t itemsize,
                  bool may_give_order, LayoutLists lists) {
  const std::size_t kind = random.below(100);
  if (kind < 15) {
    break_sizes(random, profile, lists.sizes);
  } else if (kind < 38 && may_give_order) {
    break_order(random, shape, lists.dim_order);
  } else {
    break_strides(random, shape, profile, itemsize, lists.strides);
  }
}

}  // namespace layoutcheck
