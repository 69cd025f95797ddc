#include "fuzz/generate/sweep.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "fuzz/generate/arithmetic.h"

namespace layoutcheck {
namespace {

// Takes the lowest digit, in this base, off a mixed-radix number.
std::uint64_t take_digit(std::uint64_t& number, std::uint64_t base) {
  return std::exchange(number, number / base) % base;
}

// Dense, and with each error on each dim.
std::int64_t stride_forms(std::int64_t rank, const SweepBounds& bounds) {
  return 1 + (rank * std::ssize(bounds.stride_errors));
}

}  // namespace

std::optional<Sweep> Sweep::within(SweepBounds bounds) {
  Sweep sweep;
  std::int64_t total = 0;
  std::int64_t size_lists = 1;
  std::int64_t orders = 1;
  for (std::int64_t rank = 0; std::cmp_less_equal(rank, bounds.max_rank); ++rank) {
    // Sizes alone; then each order alone, and each form of its strides with and without it.
    const std::int64_t forms =
        rank == 0
            ? 1
            : saturating_add(1, saturating_multiply(orders, 1 + (2 * stride_forms(rank, bounds))));
    const std::int64_t layouts = saturating_multiply(size_lists, forms);
    sweep.layouts_by_rank_.push_back(layouts);
    total = saturating_add(total, layouts);
    size_lists = saturating_multiply(size_lists, std::ssize(bounds.sizes));
    orders = saturating_multiply(orders, rank + 1);
  }
  total = saturating_multiply(total, std::ssize(bounds.profiles) * std::ssize(bounds.ops));
  if (total == kLargestInteger) return std::nullopt;
  sweep.size_ = total;
  sweep.bounds_ = std::move(bounds);
  return sweep;
}

std::string Sweep::describe() const {
  return fmt::format(
      "ranks 0 to {}; each size in {{{}}}; every dim order, given and not; strides absent, dense, "
      "and with each one off by each of {{{}}}; ops {}; profiles {}",
      bounds_.max_rank, fmt::join(bounds_.sizes, ", "), fmt::join(bounds_.stride_errors, ", "),
      fmt::join(bounds_.ops, ", "), fmt::join(bounds_.profiles, ", "));
}

void Sweep::make(std::uint64_t index, Case& test) const {
  test.reset();
  test.profile = bounds_.profiles[take_digit(index, bounds_.profiles.size())];
  test.op = bounds_.ops[take_digit(index, bounds_.ops.size())];
  std::size_t rank = 0;
  while (index >= layouts_by_rank_[rank]) index -= layouts_by_rank_[rank++];
  for (std::size_t dim = 0; dim < rank; ++dim) {
    test.sizes.push_back(bounds_.sizes[take_digit(index, bounds_.sizes.size())]);
  }
  if (index-- == 0) return;

  Dims order = Dims::iota(rank);
  for (std::size_t left = rank; left > 1; --left) {
    std::swap(order[left - 1], order[left - 1 - take_digit(index, left)]);
  }
  const bool has_strides = index-- != 0;
  if (!has_strides || take_digit(index, 2) == 0) test.dim_order = order;
  if (!has_strides) return;
  test.strides = strides_for(test.sizes, order, test.profile);
  if (index-- == 0) return;
  std::int64_t& stride = test.strides[take_digit(index, rank)];
  stride = wrap_to(test.profile, wrapping_add(stride, bounds_.stride_errors[index]));
}

}  // namespace layoutcheck
