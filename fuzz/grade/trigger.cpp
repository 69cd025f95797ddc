#include "fuzz/grade/trigger.h"

#include <algorithm>

#include "fuzz/generate/arithmetic.h"

namespace layoutcheck {
namespace {

// Past this, a number is there to reach some limit, and many others would do as well.
constexpr std::int64_t kLarge = 100;
constexpr std::size_t kHighRank = 6;
constexpr std::string_view kNoZero = "no-zero";
constexpr std::string_view kNoPermutation = "no-permutation";

// 0, 1, or 2 for anything more.
std::int64_t largest_size(const Case& test) {
  std::int64_t largest = 0;
  for (const std::int64_t size : test.sizes) largest = std::max(largest, magnitude(size));
  return std::min<std::int64_t>(largest, 2);
}

}  // namespace

Trigger trigger_of(const Case& test) {
  Trigger trigger{.rank = static_cast<std::uint8_t>(std::min(test.sizes.size(), kHighRank)),
                  .has_layout = !test.dim_order.empty() || !test.strides.empty(),
                  .has_size1_stride = !test.strides.empty() && test.sizes.contains(1),
                  .has_zero = test.sizes.contains(0),
                  .is_permuted = !std::ranges::is_sorted(test.dim_order) ||
                                 !std::ranges::is_sorted(test.strides, std::greater{}),
                  .profile = test.profile,
                  .dtype = test.is_typed() ? std::optional(test.dtype_or_default()) : std::nullopt};
  const auto is_large = [](std::int64_t number) { return magnitude(number) > kLarge; };
  trigger.has_large_number = std::ranges::any_of(test.sizes, is_large) ||
                             std::ranges::any_of(test.strides, is_large) ||
                             is_large(test.storage_offset);
  return trigger;
}

Trigger Needs::unmet_by(const Trigger& trigger) const {
  const auto has = [&](std::string_view change) {
    return std::ranges::contains(passes_with, change);
  };
  Trigger unmet{.has_zero = has(kNoZero) && !trigger.has_zero,
                .is_permuted = has(kNoPermutation) && !trigger.is_permuted};
  if (trigger.profile && has(name_of(*trigger.profile))) unmet.profile = trigger.profile;
  if (trigger.dtype && has(name_of(*trigger.dtype))) unmet.dtype = trigger.dtype;
  return unmet;
}

bool Needs::are_met_by(const Trigger& trigger) const { return unmet_by(trigger) == Trigger{}; }

Needs find_needs(const Case& shrunk, const std::function<bool(const Case&)>& passes) {
  // In any other case the fields depend on each other, so one change alone shows nothing.
  const auto is_small = [](std::int64_t size) { return magnitude(size) <= 2; };
  if (!shrunk.then.empty() || shrunk.buffer_bytes || shrunk.op > Op::FromBlob ||
      !std::ranges::all_of(shrunk.sizes, is_small) || trigger_of(shrunk).has_large_number) {
    return {};
  }
  const auto passes_with = [&](const auto& change) {
    Case changed = shrunk;
    change(changed);
    return changed != shrunk && passes(changed);
  };
  Needs needs;
  const auto add = [&](std::string_view change, bool has_passed) {
    if (has_passed) needs.passes_with.emplace_back(change);
  };
  if (shrunk.strides.empty()) {
    add(kNoZero, std::ranges::all_of(std::array{1, 2, 3}, [&](std::int64_t size) {
          return passes_with([&](Case& test) { std::ranges::replace(test.sizes, 0, size); });
        }));
    add(kNoPermutation, passes_with([](Case& test) { std::ranges::sort(test.dim_order); }));
  }
  for (const Profile profile : kExecuTorchProfiles) {
    add(name_of(profile), shrunk.profile != Profile::PyTorch &&
                              passes_with([&](Case& test) { test.profile = profile; }));
  }
  for (const ScalarType dtype : kValueTypes) {
    add(name_of(dtype), passes_with([&](Case& test) { test.dtype = dtype; }));
  }
  return needs;
}

bool shows_same_bug(const Case& known, const Case& shrunk) {
  const Trigger needed = trigger_of(known);
  const Trigger given = trigger_of(shrunk);
  // Steps can make any tensor from any other, so the op's own says little.
  if (!known.then.empty() || !shrunk.then.empty()) {
    const bool is_bare = shrunk.then.size() == 1 && !given.has_layout &&
                         largest_size(shrunk) == 0 &&
                         shrunk.then[0] == Step{.op = shrunk.then[0].op};
    return !is_bare || known.sizes == shrunk.sizes;
  }
  if (needed.has_large_number || given.has_large_number) {
    return needed.has_large_number == given.has_large_number ||
           (needed.has_layout && given.has_layout);
  }
  if (needed.has_layout != given.has_layout) return false;
  if (given.has_layout) return largest_size(shrunk) >= largest_size(known);
  return known.sizes == shrunk.sizes && (shrunk.dtype || !known.dtype);
}

}  // namespace layoutcheck
