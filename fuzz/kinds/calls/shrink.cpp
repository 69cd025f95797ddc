#include "fuzz/kinds/calls/shrink.h"

#include <algorithm>
#include <tuple>

#include "fuzz/compare/numbers.h"
#include "fuzz/generate/arithmetic.h"
#include "fuzz/kinds/calls/tensor_shrinker.h"
#include "fuzz/operators/arguments.h"
#include "fuzz/operators/completion.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/operators/recorded_calls.h"
#include "fuzz/operators/special_values.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {
namespace {

// The total order: less is simpler.
auto complexity(const Operator& op, OperatorCall call) {
  std::int64_t given = 0;
  std::int64_t integers = 0;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    given += call.args[i].is_null() || call.args[i] == usual_argument(op.schema.args[i]) ? 0 : 1;
  }
  for_each_integer(call.args, [&](std::int64_t value) {
    integers += (2 * std::min<std::int64_t>(magnitude(value), 1 << 20)) + (value < 0 ? 9 : 1);
  });
  std::int64_t oddities = call.threads;
  for (const CallTensor& tensor : call.tensors) {
    oddities +=
        static_cast<std::int64_t>(special_values_in(tensor).count()) + (tensor.is_fenced ? 1 : 0);
  }
  return std::tuple(tensor_complexity(call), oddities, given, integers, dump(call).size());
}

// Takes one dim out of each tensor that has it, counting from the back or the front.
void drop_dim(OperatorCall& call, std::int64_t dim, bool from_back, std::int64_t least_rank) {
  for (CallTensor& tensor : call.tensors) {
    const std::int64_t rank = std::ssize(tensor.sizes);
    if (dim >= rank || rank < least_rank) continue;
    const std::size_t dropped = from_back ? rank - 1 - dim : dim;
    Dims sizes = tensor.sizes;
    sizes.erase(dropped);
    change_sizes(tensor, sizes, dropped);
  }
}

// Brings the arguments that name dims or give one number for each into line with a dropped dim.
void drop_dim_from_arguments(const Operator& op, OperatorCall& call, std::int64_t dim,
                             std::int64_t rank) {
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const bool names_dims =
        op.schema.args[i].name.contains("dim") || op.schema.args[i].name.starts_with("ax");
    Argument::List one{call.args[i]};
    auto* const list = one[0].as<Argument::List>();
    if (names_dims) {
      for_each_integer(one, [&](std::int64_t& value) { value += value < 0 ? rank : 0; });
      if (list != nullptr) std::erase(*list, Argument{dim});
      for_each_integer(one, [&](std::int64_t& value) { value -= value > dim ? 1 : 0; });
    } else if (list != nullptr && std::ssize(*list) == rank && list->front().is<std::int64_t>()) {
      list->erase(list->begin() + dim);
    }
    call.args[i] = one[0];
  }
}

// Such as offsets, which new sizes would not keep in order.
bool lists_integers(const OperatorCall& call) {
  return std::ranges::any_of(call.tensors, [](const CallTensor& tensor) {
    return epsilon_of(tensor.dtype) == 0 && !tensor.elements.empty();
  });
}

// Whether any value of the argument is valid, since the hints leave it to chance.
bool is_free(const Operator& op, const reference::Parameter& parameter) {
  using enum reference::ParameterType;
  const auto names_it = [&](const std::string& hint) {
    return hint.contains(parameter.name + "=");
  };
  return op.schema.in_aten && !has_only_recorded_calls(op) &&
         std::ranges::none_of(op.hints, names_it) &&
         (parameter.type == Float || parameter.type == Bool || parameter.type == Scalar);
}

class CallShrinker final : public TensorShrinker {
 public:
  CallShrinker(OperatorCall failing, Target& aten, const ShrinkJudge& judge)
      : TensorShrinker(std::move(failing), judge), op_(*find_operator(best_.name)), aten_(aten) {}

 protected:
  void run_passes() override {
    simplify_layouts();
    use_simple_layouts();
    drop_oddities();
    use_usual_arguments();
    // This operator does not check its arguments, so other edits could make the call invalid.
    if (op_.trusts_arguments()) {
      if (!has_only_recorded_calls(op_) && !lists_integers(best_)) lower_sizes({Reach::Arguments});
      return;
    }
    lower_sizes({Reach::SameDim, Reach::SameSize, Reach::Arguments, Reach::Alone});
    simplify_arguments();
    drop_dims();
    simplify_values();
  }

  bool is_simpler(const OperatorCall& call) const override {
    return complexity(op_, call) < complexity(op_, best_);
  }

  bool attempt(const std::function<void(OperatorCall&)>& edit) override {
    return Shrinker::attempt([&](OperatorCall& call) {
      edit(call);
      renumber_tensors(call);
      match_dim_order_argument(op_, call);
    });
  }

  bool repair(OperatorCall& call) override try {
    bind_arguments(call);
    if (!complete_call(op_, call, aten_)) return false;
    bind_arguments(call);
    return true;
  } catch (const InputError&) {
    return false;
  }

 private:
  // A rare layout often fails only for what it has in common with an ordinary one, such as a gap.
  void use_simple_layouts() {
    for (std::size_t i = 0; i < best_.tensors.size(); ++i) {
      CallTensor plain = best_.tensors[i];
      if (plain.strides.empty()) continue;
      make_row_major(plain);
      for (const CallTensor& layout : simple_layouts(plain)) {
        if (attempt([&](OperatorCall& call) { call.tensors[i] = layout; })) break;
      }
    }
  }

  void drop_oddities() {
    for (const std::int64_t threads : {1, 2}) {
      attempt([&](OperatorCall& call) { call.threads = threads; });
    }
    attempt_on_tensors([](CallTensor& tensor) { tensor.is_fenced = false; });
    for (std::size_t kind = 0; kind < SpecialValues().size(); ++kind) {
      attempt_on_tensors([&](CallTensor& tensor) {
        SpecialValues kinds = special_values_in(tensor);
        if (kinds[kind]) give_special_values(tensor, kinds.reset(kind));
      });
    }
  }

  void use_usual_arguments() {
    for (std::size_t i = 0; i < best_.args.size(); ++i) {
      const reference::Parameter& parameter = op_.schema.args[i];
      const auto usual = usual_argument(parameter);
      if (usual && (!op_.trusts_arguments() || is_free(op_, parameter))) {
        attempt([&](OperatorCall& call) { call.args[i] = *usual; });
      }
    }
  }

  void simplify_arguments() {
    for (std::size_t i = 0; i < best_.args.size(); ++i) {
      const reference::Parameter& parameter = op_.schema.args[i];
      const auto* const list = best_.args[i].as<Argument::List>();
      for (std::size_t entry = list != nullptr && list->size() > 1 ? list->size() : 0;
           entry-- > 0;) {
        attempt([&](OperatorCall& call) {
          auto& entries = std::get<Argument::List>(call.args[i].value);
          if (entries.size() > 1 && entries.size() != parameter.fixed_length) {
            entries.erase(entries.begin() + static_cast<std::ptrdiff_t>(entry));
          }
        });
      }
    }
    std::size_t count = 0;
    for_each_integer(best_.args, [&](std::int64_t) { ++count; });
    for (std::size_t wanted = 0; wanted < count; ++wanted) {
      for (const std::int64_t lower : {0, 1, 2, 3}) {
        const auto set = [&](OperatorCall& call) {
          std::size_t seen = 0;
          for_each_integer(call.args, [&](std::int64_t& value) {
            if (seen++ == wanted) value = lower;
          });
        };
        if (attempt(set)) break;
      }
    }
  }

  void drop_dims() {
    for (std::size_t i = 1; i < count_inputs(best_); ++i) {
      if (rough_numel(best_.tensors[i].sizes) != 1) continue;
      attempt([&](OperatorCall& call) { change_sizes(call.tensors[i], {}); });
    }
    for (std::int64_t dim = kMaxRank; dim-- > 0 && !best_.tensors.empty();) {
      const std::int64_t rank = std::ssize(best_.tensors[0].sizes);
      for (int way = 0; way < 6 && dim < rank; ++way) {
        const bool from_back = way % 3 == 0;
        const auto drop = [&](OperatorCall& call) {
          drop_dim(call, from_back ? rank - 1 - dim : dim, from_back, way % 3 == 2 ? rank : 0);
          if (way < 3) drop_dim_from_arguments(op_, call, dim, rank);
        };
        if (attempt(drop)) break;
      }
    }
  }

  void simplify_values() {
    if (best_.tensors.empty()) return;
    attempt([&](OperatorCall& call) {
      for (CallTensor& tensor : call.tensors) {
        if (tensor.dtype != best_.tensors[0].dtype) continue;
        tensor.dtype = ScalarType::Float;
        tensor.elements.clear();
      }
    });
    attempt_on_tensors([](CallTensor& tensor) { tensor.repeats.clear(); });
    attempt_on_tensors([](CallTensor& tensor) {
      if (is_floating(tensor.dtype)) {
        std::tie(tensor.min, tensor.max) = std::pair(CallTensor{}.min, CallTensor{}.max);
      }
    });
    for (std::size_t i = 0; i < best_.tensors.size(); ++i) {
      attempt([&](OperatorCall& call) { call.tensors[i].seed = static_cast<std::int64_t>(i); });
    }
  }

  const Operator& op_;
  Target& aten_;
};

}  // namespace

OperatorCall shrink_call(OperatorCall failing, Target& aten, const ShrinkJudge& judge) {
  return CallShrinker(std::move(failing), aten, judge).run();
}

}  // namespace layoutcheck
