#pragma once

#include <array>
#include <functional>
#include <initializer_list>

#include "fuzz/kinds/shrinker.h"

// The part of shrinking a call that needs no schema: the layouts and sizes of its tensors.

namespace layoutcheck {

/// Calls `visit(std::int64_t&)` for each integer among the arguments.
void for_each_integer(Argument::List& arguments, const auto& visit) {
  for (Argument& argument : arguments) {
    if (auto* const integer = argument.as<std::int64_t>()) visit(*integer);
    if (auto* const list = argument.as<Argument::List>()) for_each_integer(*list, visit);
  }
}

/// Less is simpler.
std::array<std::int64_t, 6> tensor_complexity(const OperatorCall& call);

/// A size that falls may also bound indices, or stand in other tensors and in the arguments.
enum class Reach : std::uint8_t { SameDim, SameSize, Arguments, Alone };

/// Lowers each size that is `old`, and with `Reach::Arguments` each integer argument too.
void lower_every_size(OperatorCall& call, std::int64_t old, std::int64_t lower, Reach reach);

/// Alone, it reduces a call of a function that has no schema.
class TensorShrinker : public Shrinker<OperatorCall> {
 public:
  using Shrinker::Shrinker;

  bool may_lower_sizes = true;

 protected:
  void run_passes() override;
  bool is_simpler(const OperatorCall& call) const override {
    return tensor_complexity(call) < tensor_complexity(best_);
  }
  /// Tries an edit on every tensor at once, and then on each alone.
  void attempt_on_tensors(const std::function<void(CallTensor&)>& edit);
  void simplify_layouts();
  /// Lowers each size of each input, with the first of `reaches` that works.
  void lower_sizes(std::initializer_list<Reach> reaches);
};

}  // namespace layoutcheck
