#include "layoutcheck/tensor/filled.h"

#include <cmath>
#include <limits>
#include <random>
#include <utility>

#include "layoutcheck/tensor/values.h"

namespace layoutcheck {
namespace {

// One word of state, so that seeding it for every fuzz case costs nothing.
class RandomBits {
 public:
  using result_type = std::uint32_t;
  explicit RandomBits(std::uint64_t seed) : engine_(seed) {}
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
  // The low bits of a power-of-two congruential generator are poor.
  result_type operator()() { return static_cast<result_type>(engine_() >> 32U); }

 private:
  std::linear_congruential_engine<std::uint64_t, 6364136223846793005U, 1442695040888963407U, 0>
      engine_;
};

RandomBits& random_bits() {
  thread_local RandomBits bits(std::random_device{}());
  return bits;
}

template <FloatValue T>
constexpr int kPrecision = std::same_as<T, Half>       ? 11
                           : std::same_as<T, BFloat16> ? 8
                                                       : std::numeric_limits<T>::digits;

template <FloatValue T>
constexpr double largest_finite() {
  if constexpr (std::same_as<T, Half>) {
    return 65504.0;
  } else if constexpr (std::same_as<T, BFloat16>) {
    return 0x1.FEp127;
  } else {
    return std::numeric_limits<T>::max();
  }
}

template <Value T>
bool holds_exactly(std::int64_t value) {
  if constexpr (FloatValue<T>) {
    constexpr std::int64_t kLimit = std::int64_t{1} << kPrecision<T>;
    return value >= -kLimit && value <= kLimit;
  } else if constexpr (std::same_as<T, bool>) {
    return value == 0 || value == 1;
  } else {
    return std::in_range<T>(value);
  }
}

std::unexpected<Error> refuse_cast(ScalarType from, ScalarType to) {
  return refuse(Reason::CastNotAllowed, std::to_underlying(from), std::to_underlying(to));
}

// Allocates, and sets each element to `next()`.
template <class Next>
Result<TensorPtr> generate(const TensorSpec& spec, Next next) {
  auto tensor = allocate_tensor(spec);
  if (tensor && !spec.context.shape_only) {
    void* const data = (*tensor)->data_ptr();
    for (std::int64_t i = 0; i < spec.layout.numel; ++i) store(data, i, next());
  }
  return tensor;
}

// Each filler below turns a resolved spec into a tensor, and allocates only once it has no
// refusal left to make.

template <class Number>
Result<TensorPtr> fill_number(const TensorSpec& spec, Number number) {
  if (!has_values(spec.dtype)) return refuse_cast(kDtypeOf<Number>, spec.dtype);
  return with_value_type(spec.dtype, [&]<class T>(T) -> Result<TensorPtr> {
    if constexpr (FloatValue<Number> && !FloatValue<T>) {
      return refuse_cast(kDtypeOf<Number>, spec.dtype);
    } else {
      if constexpr (FloatValue<T>) {
        const double magnitude = std::abs(static_cast<double>(number));
        if (std::isfinite(magnitude) && magnitude > largest_finite<T>()) {
          return refuse(Reason::ValueRange);
        }
      } else if constexpr (!std::same_as<T, bool>) {
        if (!std::in_range<T>(number)) return refuse(Reason::ValueRange, number);
      }
      return generate(spec, [value = convert<T>(number)] { return value; });
    }
  });
}

auto constant(Scalar value) {
  return [value](const TensorSpec& spec) {
    return std::visit([&](auto number) { return fill_number(spec, number); }, value);
  };
}

// `draw` takes the dtype's precision in bits.
template <class Draw>
Result<TensorPtr> fill_floats(const TensorSpec& spec, Draw draw) {
  if (!is_floating(spec.dtype)) return refuse_cast(ScalarType::Float, spec.dtype);
  return with_value_type(spec.dtype, [&]<class T>(T) -> Result<TensorPtr> {
    if constexpr (FloatValue<T>) {
      return generate(spec, [&] { return convert<T>(draw(kPrecision<T>)); });
    }
    std::unreachable();
  });
}

Result<TensorPtr> uniform(const TensorSpec& spec) {
  // Drawing more bits than the dtype holds would let the largest draws round up to 1.
  return fill_floats(spec, [&bits = random_bits()](int precision) {
    std::uniform_int_distribution<std::int64_t> steps(0, (std::int64_t{1} << precision) - 1);
    return static_cast<double>(steps(bits)) / static_cast<double>(steps.max() + 1);
  });
}

Result<TensorPtr> normal(const TensorSpec& spec) {
  std::normal_distribution<double> distribution;
  return fill_floats(spec,
                     [&distribution, &bits = random_bits()](int) { return distribution(bits); });
}

auto integers(std::int64_t low, std::int64_t high) {
  return [low, high](const TensorSpec& spec) -> Result<TensorPtr> {
    if (!has_values(spec.dtype)) return refuse_cast(ScalarType::Long, spec.dtype);
    return with_value_type(spec.dtype, [&]<class T>(T) -> Result<TensorPtr> {
      if (low >= high || !holds_exactly<T>(low) || !holds_exactly<T>(high - 1)) {
        return refuse(Reason::ValueRange, low, high);
      }
      std::uniform_int_distribution<std::int64_t> distribution(low, high - 1);
      return generate(
          spec, [&distribution, &bits = random_bits()] { return convert<T>(distribution(bits)); });
    });
  };
}

template <class Filler>
Result<TensorPtr> make(const LayoutArgs& args, ScalarType dtype, Dynamism dynamism,
                       const Context& context, const Filler& filler) {
  TensorSpec spec;
  LAYOUTCHECK_TRY(resolve_dense(args, dtype, dynamism, context, spec));
  return filler(spec);
}

template <class Filler>
Result<TensorPtr> make_like(const TensorPtr& other, std::optional<ScalarType> dtype,
                            Dynamism dynamism, const Filler& filler) {
  if (!other || !other->defined()) return refuse(Reason::UndefinedTensor);
  return make({other->sizes(), other->dim_order()}, dtype.value_or(other->dtype()), dynamism,
              other->context(), filler);
}

}  // namespace

Result<TensorPtr> empty_strided(const Dims& sizes, const Dims& strides, ScalarType dtype,
                                Dynamism dynamism, const Context& context) {
  return make({sizes, {}, strides}, dtype, dynamism, context, allocate_tensor);
}

Result<TensorPtr> empty_like(const TensorPtr& other, std::optional<ScalarType> dtype,
                             Dynamism dynamism) {
  return make_like(other, dtype, dynamism, allocate_tensor);
}

Result<TensorPtr> full_strided(const Dims& sizes, const Dims& strides, Scalar value,
                               ScalarType dtype, Dynamism dynamism, const Context& context) {
  return make({sizes, {}, strides}, dtype, dynamism, context, constant(value));
}

Result<TensorPtr> full_like(const TensorPtr& other, Scalar value, std::optional<ScalarType> dtype,
                            Dynamism dynamism) {
  return make_like(other, dtype, dynamism, constant(value));
}

Result<TensorPtr> rand_strided(const Dims& sizes, const Dims& strides, ScalarType dtype,
                               Dynamism dynamism, const Context& context) {
  return make({sizes, {}, strides}, dtype, dynamism, context, uniform);
}

Result<TensorPtr> rand_like(const TensorPtr& other, std::optional<ScalarType> dtype,
                            Dynamism dynamism) {
  return make_like(other, dtype, dynamism, uniform);
}

Result<TensorPtr> randn_strided(const Dims& sizes, const Dims& strides, ScalarType dtype,
                                Dynamism dynamism, const Context& context) {
  return make({sizes, {}, strides}, dtype, dynamism, context, normal);
}

Result<TensorPtr> randn_like(const TensorPtr& other, std::optional<ScalarType> dtype,
                             Dynamism dynamism) {
  return make_like(other, dtype, dynamism, normal);
}

Result<TensorPtr> randint_strided(std::int64_t low, std::int64_t high, const Dims& sizes,
                                  const Dims& strides, ScalarType dtype, Dynamism dynamism,
                                  const Context& context) {
  return make({sizes, {}, strides}, dtype, dynamism, context, integers(low, high));
}

Result<TensorPtr> randint_like(const TensorPtr& other, std::int64_t low, std::int64_t high,
                               std::optional<ScalarType> dtype, Dynamism dynamism) {
  return make_like(other, dtype, dynamism, integers(low, high));
}

void manual_seed(std::uint64_t seed) { random_bits() = RandomBits(seed); }

}  // namespace layoutcheck
