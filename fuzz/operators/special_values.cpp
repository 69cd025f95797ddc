#include "fuzz/operators/special_values.h"

#include <array>
#include <cmath>
#include <limits>

#include "fuzz/generate/random.h"
#include "fuzz/operators/values.h"

namespace layoutcheck {

SpecialValues special_values_in(const CallTensor& tensor) {
  SpecialValues kinds;
  if (!is_floating(tensor.dtype)) return kinds;
  for (const double number : tensor.elements) {
    if (std::isnan(number)) kinds.set(0);
    if (std::isinf(number)) kinds.set(number > 0 ? 1 : 2);
    if (number == 0 && std::signbit(number)) kinds.set(3);
  }
  return kinds;
}

void give_special_values(CallTensor& tensor, SpecialValues kinds) {
  using Limits = std::numeric_limits<double>;
  constexpr std::array kValues{Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(), -0.0};
  tensor.elements.clear();
  if (kinds.none() || tensor.sizes.contains(0)) return;
  std::vector<double> values;
  if (kinds[3]) values.push_back(0);
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    if (kinds[kind]) values.push_back(kValues[kind]);
  }
  tensor.elements = numbers_in(tensor);
  // One of each leaves most sums finite. Many meet each other, and every lane of a vector.
  const std::size_t count = tensor.elements.size();
  const std::size_t rounds = tensor.seed % 2 == 0 ? 1 : 1 + (count / 4 / values.size());
  Random random(tensor.seed, 0);
  for (std::size_t round = 0; round < rounds; ++round) {
    for (const double value : values) tensor.elements[random.below(count)] = value;
  }
}

}  // namespace layoutcheck
