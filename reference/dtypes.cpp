#include "reference/dtypes.h"

#include <ATen/Dispatch.h>
#include <ATen/TensorIterator.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/zeros.h>
#include <c10/core/InferenceMode.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "reference/aten.h"

namespace layoutcheck::reference {
namespace {

// More elements than this take the same checks.
constexpr std::int64_t kMostProbed = 2;

// Results that depend only on the dtype and the count are asked for once.
using Remembered =
    std::array<std::array<std::optional<bool>, kMostProbed + 1>, kCountOf<ScalarType>>;

template <class Call>
bool passes_once(Remembered& remembered, ScalarType dtype, std::int64_t count, const Call& call) {
  std::optional<bool>& result = remembered[index_of(dtype)][count];
  if (!result) result = passes(call);
  return *result;
}

// A quantized tensor needs a scale, which no case has. ATen does not always survive one without.
bool is_plain(ScalarType dtype) { return !c10::isQIntType(aten_type(dtype)); }

}  // namespace

bool casts(ScalarType from, ScalarType to, std::int64_t count) {
  static std::array<Remembered, kCountOf<ScalarType>> remembered;
  count = std::min(count, kMostProbed);
  return from == to ||
         (is_plain(from) && is_plain(to) && passes_once(remembered[index_of(from)], to, count, [&] {
            at::Tensor source = at::empty({count}, aten_type(from));
            if (count > 0) std::memset(source.data_ptr(), 0, source.nbytes());
            source.to(aten_type(to));
          }));
}

bool can_cast(ScalarType from, ScalarType to) {
  return c10::canCast(aten_type(from), aten_type(to));
}

bool takes_values(const Case& test, std::int64_t count) {
  const c10::InferenceMode no_autograd;
  static Remembered uniform;
  static Remembered normal;
  const ScalarType dtype = test.dtype_or_default();
  const c10::ScalarType type = aten_type(dtype);
  // From this many elements on, `zeros` uses a kernel that lacks some dtypes without values.
  const bool is_large_zeros = test.op == Op::Zeros && !has_values(dtype);
  count = std::min(count, is_large_zeros ? at::internal::GRAIN_SIZE : kMostProbed);
  switch (test.op) {
    case Op::Validate:
    case Op::FromBlob:
    case Op::Empty:
    case Op::FromBytes:
    case Op::View: return true;
    case Op::FromValues: return casts(test.source_dtype, dtype, count);
    case Op::Zeros: return is_plain(dtype) && passes([&] { at::zeros({count}, type); });
    case Op::Ones:
    case Op::Full:
      return is_plain(dtype) && passes([&] {
               std::visit([&](auto number) { at::full({count}, number, type); }, test.fill_value());
             });
    case Op::Rand:
      return is_plain(dtype) &&
             passes_once(uniform, dtype, count, [&] { at::rand({count}, type); });
    case Op::Randn:
      return is_plain(dtype) &&
             passes_once(normal, dtype, count, [&] { at::randn({count}, type); });
    case Op::Randint:
      return is_plain(dtype) && passes([&] { at::randint(test.low, test.high, {count}, type); });
  }
  std::unreachable();
}

ValueRange range_of(const Case& test) {
  if (test.op == Op::Randint) {
    return {static_cast<double>(test.low), static_cast<double>(test.high - 1)};
  }
  if (test.op == Op::Rand) return {0.0, std::nextafter(1.0, 0.0)};
  return {-10.0, 10.0};  // One normal draw in 10^22 lies outside.
}

int precision_of(ScalarType dtype) {
  return AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, aten_type(dtype), "precision_of",
                                         [] { return std::numeric_limits<scalar_t>::digits; });
}

}  // namespace layoutcheck::reference
