#include "fuzz/operators/stride_patterns.h"

#include <algorithm>
#include <ranges>

namespace layoutcheck {
namespace {

Dims order_with(std::size_t rank, std::int64_t dim, std::size_t place) {
  Dims order = Dims::iota(rank);
  order.erase(dim);
  order.insert(place, dim);
  return order;
}

// The dim is outermost, and its stride is the first aligned one past `limit`.
Dims strides_past(const Dims& sizes, std::int64_t dim, std::int64_t limit) {
  Dims strides = strides_with_gaps(sizes, order_with(sizes.size(), dim, 0), no_gaps(sizes));
  strides[dim] = ((std::max(limit, strides[dim]) / 64) + 1) * 64;
  return strides;
}

}  // namespace

Dims strides_with_gaps(const Dims& sizes, const Dims& order, const Dims& gaps) {
  Dims strides = sizes;
  std::int64_t reach = 1;
  for (const std::int64_t dim : std::views::reverse(order)) {
    strides[dim] = gaps[dim] < 0 ? 0 : reach + gaps[dim];
    if (gaps[dim] >= 0 && sizes[dim] > 1) reach = strides[dim] * sizes[dim];
  }
  return strides;
}

Dims no_gaps(Dims sizes) {
  std::ranges::fill(sizes, 0);
  return sizes;
}

Dims strides_with_gap(const Dims& sizes, const Dims& order, std::int64_t dim, std::int64_t gap) {
  Dims gaps = no_gaps(sizes);
  gaps[dim] = gap;
  return strides_with_gaps(sizes, order, gaps);
}

std::vector<Dims> simple_orders(std::size_t rank) {
  std::vector<Dims> orders;
  for (const std::size_t place : {rank - 1, std::size_t{0}}) {
    for (auto dim = static_cast<std::int64_t>(rank); dim-- > 0;) {
      orders.push_back(order_with(rank, dim, place));
    }
  }
  std::ranges::reverse(orders.emplace_back(Dims::iota(rank)));
  return orders;
}

std::vector<Dims> broadcast_strides(const Dims& sizes) {
  const Dims plain = Dims::iota(sizes.size());
  std::vector<Dims> choices;
  for (const std::int64_t dim : std::views::reverse(plain)) {
    choices.push_back(strides_with_gap(sizes, plain, dim, -1));
  }
  choices.push_back(no_gaps(sizes));
  return choices;
}

std::vector<Dims> window_strides(const Dims& sizes) {
  std::vector<Dims> choices;
  const Dims dense = strides_with_gaps(sizes, Dims::iota(sizes.size()), no_gaps(sizes));
  for (std::size_t dim = 0; dim + 1 < sizes.size(); ++dim) {
    for (const std::int64_t hop : {std::int64_t{1}, (sizes[dim + 1] + 1) / 2}) {
      choices.emplace_back(dense)[dim] = hop * dense[dim + 1];
    }
  }
  return choices;
}

std::vector<Dims> far_strides(const Dims& sizes, std::int64_t most_rows) {
  std::vector<Dims> choices;
  for (const std::int64_t dim : Dims::iota(sizes.size())) {
    if (sizes[dim] < 2) continue;
    choices.push_back(strides_past(sizes, dim, kWrap / (sizes[dim] - 1)));
    choices.push_back(strides_past(sizes, dim, 2 * kWrap / (sizes[dim] - 1)));
    // A kernel may count positions in 64 bits, and still keep the stride in 32.
    if (sizes[dim] <= most_rows) choices.push_back(strides_past(sizes, dim, 2 * kWrap));
  }
  return choices;
}

}  // namespace layoutcheck
