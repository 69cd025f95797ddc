#include "reference/dtypes.h"

#include <ATen/Dispatch.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>

#include <array>
#include <optional>

#include "reference/aten.h"

namespace layoutcheck::reference {
namespace {

// Answers that depend only on the dtype are asked for once.
using Remembered = std::array<std::optional<bool>, kCountOf<ScalarType>>;

template <class Call>
bool passes_once(Remembered& remembered, ScalarType dtype, const Call& call) {
  std::optional<bool>& answer = remembered[index_of(dtype)];
  if (!answer) answer = passes(call);
  return *answer;
}

// A quantized tensor needs a scale, which no case has. ATen does not always survive one without.
bool is_plain(ScalarType dtype) { return !c10::isQIntType(aten_type(dtype)); }

// One element takes a short cut in ATen, with other checks.
constexpr std::int64_t kProbeSize = 2;

}  // namespace

bool casts(ScalarType from, ScalarType to) {
  static std::array<Remembered, kCountOf<ScalarType>> remembered;
  return from == to ||
         (is_plain(from) && is_plain(to) && passes_once(remembered[index_of(from)], to, [&] {
            at::Tensor source = at::empty({kProbeSize}, aten_type(from));
            std::memset(source.data_ptr(), 0, source.nbytes());
            source.to(aten_type(to));
          }));
}

bool can_cast(ScalarType from, ScalarType to) {
  return c10::canCast(aten_type(from), aten_type(to));
}

bool fills(Scalar value, ScalarType dtype) {
  return is_plain(dtype) && passes([&] {
           std::visit([&](auto number) { at::full({kProbeSize}, number, aten_type(dtype)); },
                      value);
         });
}

bool draws_uniform(ScalarType dtype) {
  static Remembered remembered;
  return is_plain(dtype) &&
         passes_once(remembered, dtype, [&] { at::rand({kProbeSize}, aten_type(dtype)); });
}

bool draws_normal(ScalarType dtype) {
  static Remembered remembered;
  return is_plain(dtype) &&
         passes_once(remembered, dtype, [&] { at::randn({kProbeSize}, aten_type(dtype)); });
}

bool draws_integers(std::int64_t low, std::int64_t high, ScalarType dtype) {
  return is_plain(dtype) && passes([&] { at::randint(low, high, {kProbeSize}, aten_type(dtype)); });
}

int precision_of(ScalarType dtype) {
  return AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, aten_type(dtype), "precision_of",
                                         [] { return std::numeric_limits<scalar_t>::digits; });
}

}  // namespace layoutcheck::reference
