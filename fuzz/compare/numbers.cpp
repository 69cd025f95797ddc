#include "fuzz/compare/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>
#include <vector>

#include "fuzz/generate/random.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/tensor/values.h"

namespace layoutcheck {
namespace {

using Numbers = std::vector<double>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// No length of sum excuses a larger share of a number.
constexpr double kWidestShare = 1.0 / 16;
// A number that is off by more than this share of itself has lost its meaning.
constexpr double kLostShare = 1.0 / 8;

double median_of(Numbers numbers) {
  if (numbers.empty()) return 0;
  const auto middle = numbers.begin() + (std::ssize(numbers) - 1) / 2;
  std::ranges::nth_element(numbers, middle);
  return *middle;
}

Packed bytes_at(ScalarType dtype, Packed tensor, std::size_t number) {
  const auto width = static_cast<std::size_t>(item_size(number_type(dtype)));
  return tensor.subspan(number * width, width);
}

// Both parts of a complex element round relative to its modulus.
Numbers magnitudes_of(ScalarType dtype, const Numbers& numbers) {
  Numbers magnitudes(numbers.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const double magnitude =
        is_complex(dtype) ? std::hypot(numbers[i], numbers[i ^ 1U]) : std::abs(numbers[i]);
    magnitudes[i] = std::isfinite(magnitude) ? magnitude : 0;
  }
  return magnitudes;
}

double near_share_of(double epsilon) {
  return std::min(epsilon * (is_narrow(epsilon) ? 2 : 256), kWidestShare);
}

// Ways in which numbers that are each near may together be unlike rounding.
bool is_suspect(double epsilon, std::size_t differing, std::size_t count, bool has_same_numbers) {
  // A narrow dtype has a wide tolerance, but most kernels round to it only once.
  return (is_narrow(epsilon) && 2 * differing > count) || has_same_numbers;
}

// A sum of these does not depend on the order of the numbers, and costs far less than sorting them.
std::uint64_t hash_of(double number) {
  return std::isnan(number) ? 0 : Random(0, std::bit_cast<std::uint64_t>(number + 0.0)).bits();
}

// Most results are near by their own magnitudes alone, which one pass with no copy can tell.
template <class T>
bool is_plainly_close(Packed actual, Packed expected, double epsilon) {
  const double share = near_share_of(epsilon);
  const std::size_t count = expected.size() / sizeof(T);
  std::size_t differing = 0;
  std::uint64_t hashes = 0;
  for (std::int64_t i = 0; std::cmp_less(i, count); ++i) {
    const auto found = convert<double>(load<T>(actual.data(), i));
    const auto wanted = convert<double>(load<T>(expected.data(), i));
    if (found == wanted) continue;
    if (!std::isfinite(wanted) || !(std::abs(found - wanted) <= share * std::abs(wanted))) {
      return false;
    }
    ++differing;
    hashes += hash_of(found) - hash_of(wanted);
  }
  return !is_suspect(epsilon, differing, count, hashes == 0);
}

class Comparison {
 public:
  Comparison(ScalarType dtype, Packed actual, Packed expected, const Tolerance& tolerance,
             std::span<const Packed> nudged)
      : dtype_(dtype),
        actual_bytes_(actual),
        expected_bytes_(expected),
        tolerance_(tolerance),
        actual_(numbers_in(actual, dtype)),
        expected_(numbers_in(expected, dtype)),
        magnitudes_(magnitudes_of(dtype, expected_)),
        movement_(expected_.size()) {
    Numbers typical;
    for (std::size_t i = 0; i < expected_.size(); ++i) {
      if (magnitudes_[i] > 0 && is_compared(i)) typical.push_back(magnitudes_[i]);
    }
    // Huge numbers, as in a mask, must not excuse an error in the rest however many they are.
    floor_ = std::min(median_of(std::move(typical)), 1.0);
    for (const Packed other : nudged) {
      const Numbers moved = numbers_in(other, dtype);
      if (tolerance.is_deep) widest_drift_ = std::max(widest_drift_, drift_of(moved, 0));
      for (std::size_t i = 0; i < expected_.size(); ++i) {
        movement_[i] = std::max(movement_[i], gap(moved[i], expected_[i]));
      }
    }
    // A few draws may miss how far one number can move. Most numbers together do not.
    if (!nudged.empty()) typical_movement_ = std::min(median_of(movement_), floor_);
    if (tolerance.is_deep) pool_movements();
    // Rounding alone decides most of such a result, as it does the inverse of a singular matrix.
    const auto is_lost = [&](std::size_t i) {
      return movement_[i] > kLostShare * (magnitudes_[i] + floor_);
    };
    is_meaningless_ = !nudged.empty() && !tolerance.is_deep && !is_narrow(tolerance.epsilon) &&
                      2 * std::ranges::count_if(std::views::iota(0UZ, expected_.size()), is_lost) >
                          std::ssize(expected_);
  }

  Deviation run() const {
    const bool is_float = is_floating(number_type(dtype_));
    Deviation worst;
    std::size_t differing = 0;
    for (std::size_t i = 0; i < expected_.size() && worst.distance < Distance::Far; ++i) {
      if (!differs(i, is_float)) continue;
      const Deviation own = is_float ? of_float(i) : of_integer(i);
      if (differing++ == 0 || own.distance > worst.distance) worst = own;
    }
    if (worst.distance == Distance::Close && differing > 0 && is_float && !tolerance_.given) {
      if (is_suspect(tolerance_.epsilon, differing, expected_.size(),
                     is_reordered(actual_, expected_))) {
        worst.distance = Distance::Suspect;
      }
    }
    worst.is_slight = is_float && is_slight();
    return tolerance_.is_deep ? as_a_whole(worst, is_float) : worst;
  }

 private:
  // A quantized output moves by a whole step or not at all, and a large probability moves more
  // than a small one. So each number may move as the others of its size did.
  void pool_movements() {
    Numbers moved;
    Numbers shares;
    for (std::size_t i = 0; i < movement_.size(); ++i) {
      if (movement_[i] == 0 || movement_[i] == kInfinity) continue;
      moved.push_back(movement_[i]);
      if (magnitudes_[i] >= floor_ && floor_ > 0) shares.push_back(movement_[i] / magnitudes_[i]);
    }
    typical_movement_ = std::min(median_of(std::move(moved)), floor_);
    typical_share_ = std::min(median_of(std::move(shares)), kWidestShare);
  }

  // The mean error past `share`, each as a share of its number, so that no huge one outweighs the
  // rest.
  double drift_of(const Numbers& numbers, double share) const {
    double sum = 0;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const double off = gap(numbers[i], expected_[i]);
      if (off > 0) sum += std::clamp((off / (magnitudes_[i] + floor_)) - share, 0.0, 1.0);
    }
    return sum / static_cast<double>(std::max<std::size_t>(numbers.size(), 1));
  }

  // Each number's bound is wide, so that none of a million passes it by chance. But rounding does
  // not move the numbers together much further than the nudges did, or change more integers.
  Deviation as_a_whole(Deviation worst, bool is_float) const {
    constexpr std::size_t kFewestNumbers = 16;
    std::size_t far = 0;
    std::size_t moved = 0;
    for (std::size_t i = 0; i < expected_.size(); ++i) {
      moved += movement_[i] > 0 ? 1 : 0;
      if (!differs(i, is_float)) continue;
      far += (is_float ? of_float(i) : of_integer(i)).distance == Distance::Far ? 1 : 0;
    }
    const double rounding = is_narrow(tolerance_.epsilon) ? near_share() : long_share();
    if (!is_float && far > 0 && far <= moved && kFewestNumbers * far <= expected_.size()) {
      worst.distance = Distance::Sensitive;
    } else if (is_float && expected_.size() >= kFewestNumbers &&
               drift_of(actual_, rounding) > 2 * widest_drift_) {
      worst.distance = Distance::Far;
    }
    worst.is_local = 2 * far <= expected_.size() + 1;
    return worst;
  }

  // A plain running sum can lose a digit of each partial sum, and those grow with its length.
  bool is_slight() const {
    const auto terms = static_cast<double>(tolerance_.terms);
    const double running_sum = tolerance_.epsilon * terms * terms * floor_ / 16;
    return std::ranges::all_of(std::views::iota(0UZ, expected_.size()), [&](std::size_t i) {
      return !is_compared(i) || gap(actual_[i], expected_[i]) <=
                                    std::max(kLostShare * (magnitudes_[i] + floor_), running_sum);
    });
  }

  double near_share() const { return near_share_of(tolerance_.epsilon); }

  double long_share() const {
    return std::min(near_share() * std::sqrt(static_cast<double>(tolerance_.terms)) / 2,
                    kWidestShare);
  }

  bool is_compared(std::size_t i) const {
    return !tolerance_.filler || !is_unwritten(dtype_, expected_bytes_, i, *tolerance_.filler);
  }

  // A double cannot tell the largest integers apart.
  bool differs(std::size_t i, bool is_float) const {
    const bool is_other = is_float ? gap(actual_[i], expected_[i]) > 0
                                   : !std::ranges::equal(bytes_at(dtype_, actual_bytes_, i),
                                                         bytes_at(dtype_, expected_bytes_, i));
    return is_other && is_compared(i);
  }

  // Whether a sum overflows, and then gives NaN, depends on its order.
  bool may_overflow(std::size_t i) const {
    const double found = actual_[i];
    const double wanted = expected_[i];
    const double limit = limit_of(dtype_);
    if (std::abs(found) < limit || std::abs(wanted) < limit) return false;
    if (tolerance_.is_deep) return !(found * wanted < 0);  // Only a nudge can excuse another sign.
    return !tolerance_.has_exact_infinities;
  }

  Deviation of_integer(std::size_t i) const {
    const double off = gap(actual_[i], expected_[i]);
    const bool is_near =
        off <= tolerance_.integers && (tolerance_.integers > 0 || dtype_ == ScalarType::Bool);
    // A call in doubt is decided by probes. A whole model has none, so the size of the error
    // counts.
    const bool may_be_rounding =
        movement_[i] > 0 && (!tolerance_.is_deep || off <= 4 * movement_[i]);
    return {is_near           ? Distance::Close
            : may_be_rounding ? Distance::Sensitive
                              : Distance::Far,
            i, tolerance_.integers};
  }

  Deviation of_float(std::size_t i) const {
    const double off = gap(actual_[i], expected_[i]);
    const double magnitude = magnitudes_[i];
    if (const auto& given = tolerance_.given) {
      const double allowed = given->atol + (given->rtol * magnitude);
      return {off <= allowed ? Distance::Close : Distance::Far, i, allowed};
    }
    const double epsilon = tolerance_.epsilon;
    if (epsilon == 0) return {Distance::Far, i, 0};

    const double near = near_share() * (magnitude + floor_);
    const double wide = std::max(near, long_share() * std::max(magnitude, floor_));
    const double residue = 16 * std::min(epsilon, 0x1p-23) * std::min(tolerance_.input_scale, 1.0);
    const double moved =
        (4 * (std::max(movement_[i], typical_share_ * magnitude) + typical_movement_)) + residue;
    // In a wide dtype a nudge is so small that a result which moves as far is plainly rounding.
    const bool is_explained = !is_narrow(epsilon) && off <= near + (4 * movement_[i]) &&
                              off <= kLostShare * (magnitude + floor_);
    Distance distance = Distance::Far;
    if (off <= near || is_explained) {
      distance = off > kLostShare * magnitude ? Distance::Suspect : Distance::Close;
    } else if (off <= wide) {
      distance = Distance::Rounding;
    } else if (off <= wide + moved || may_overflow(i) || is_meaningless_) {
      distance = Distance::Sensitive;
    }
    return {distance, i, wide + moved};
  }

  ScalarType dtype_;
  Packed actual_bytes_;
  Packed expected_bytes_;
  const Tolerance& tolerance_;
  Numbers actual_;
  Numbers expected_;
  Numbers magnitudes_;
  Numbers movement_;  // How far the nudges moved each number.
  double floor_ = 0;  // A smaller number may be what is left of terms of this size.
  double typical_movement_ = 0;
  bool is_meaningless_ = false;
  double widest_drift_ = 0;   // Of any one nudged tensor.
  double typical_share_ = 0;  // Of its own magnitude, by which a large number moved.
};

}  // namespace

Deviation compare_numbers(ScalarType dtype, Packed actual, Packed expected,
                          const Tolerance& tolerance, std::span<const Packed> nudged) {
  if (std::ranges::equal(actual, expected)) return {};
  const auto is_close = [&]<class T>(T) {
    return is_plainly_close<T>(actual, expected, tolerance.epsilon);
  };
  if (is_floating(dtype) && !tolerance.given && !tolerance.is_deep &&
      with_value_type(dtype, is_close)) {
    return {.is_slight = true};
  }
  return Comparison(dtype, actual, expected, tolerance, nudged).run();
}

double gap(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : kInfinity;
}

bool is_reordered(std::span<const double> actual, std::span<const double> expected) {
  const auto digest_of = [](std::span<const double> numbers) {
    return std::transform_reduce(numbers.begin(), numbers.end(), std::uint64_t{0}, std::plus(),
                                 hash_of);
  };
  return digest_of(actual) == digest_of(expected);
}

// Many float64 kernels have float32 constants, so float64 counts as float32.
double epsilon_of(ScalarType dtype) {
  if (!is_floating(number_type(dtype))) return 0;
  if (dtype == ScalarType::BFloat16) return 0x1p-7;
  return dtype == ScalarType::Half ? 0x1p-10 : 0x1p-23;
}

double nudge_for(double epsilon) { return epsilon * (is_narrow(epsilon) ? 1 : 32); }

bool is_unwritten(ScalarType dtype, Packed tensor, std::size_t number, std::byte filler) {
  const Packed bytes = bytes_at(dtype, tensor, number);
  // In one byte, a real value would too often look like the filler.
  return (bytes.size() > 1 || dtype == ScalarType::Bool) &&
         std::ranges::count(bytes, filler) == std::ssize(bytes);
}

}  // namespace layoutcheck
