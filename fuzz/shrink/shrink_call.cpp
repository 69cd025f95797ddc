#include "fuzz/shrink/shrink_call.h"

#include <algorithm>
#include <tuple>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/completion.h"
#include "fuzz/operators/layouts.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {
namespace {

// Calls `visit(std::int64_t&)` for each integer among the arguments.
void for_each_integer(Argument::List& arguments, const auto& visit) {
  for (Argument& argument : arguments) {
    if (auto* const integer = argument.as<std::int64_t>()) visit(*integer);
    if (auto* const list = argument.as<Argument::List>()) for_each_integer(*list, visit);
  }
}

// The total order: less is simpler.
auto complexity(const Operator& op, OperatorCall call) {
  std::array<std::int64_t, 8> counts{};
  auto& [laid_out, tensors, dims, elements, kinds, dtypes, given, integers] = counts;
  tensors = std::ssize(call.tensors);
  for (const CallTensor& tensor : call.tensors) {
    laid_out += kind_of(tensor) == LayoutKind::RowMajor ? 0 : 1;
    dims += std::ssize(tensor.sizes);
    elements += rough_numel(tensor.sizes);
    kinds += static_cast<std::int64_t>(index_of(kind_of(tensor))) + tensor.storage_offset +
             (tensor.strides.empty() ? 0 : 1);
    dtypes += tensor.dtype == ScalarType::Float ? 0 : 1;
  }
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    given += call.args[i].is_null() || call.args[i] == op.schema.args[i].default_value ? 0 : 1;
  }
  for_each_integer(call.args, [&sum = integers](std::int64_t value) {
    sum += (2 * std::min<std::int64_t>(magnitude(value), 1 << 20)) + (value < 0 ? 9 : 1);
  });
  return std::pair(counts, to_json(call).size());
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

// A size that falls may also bound indices, or stand in other tensors and in the arguments.
enum class Reach : std::uint8_t { SameDim, SameSize, Arguments, Alone };

void set_size(OperatorCall& call, std::size_t tensor, std::size_t dim, std::int64_t lower,
              Reach reach) {
  const std::int64_t old = call.tensors[tensor].sizes[dim];
  const std::size_t from_back = call.tensors[tensor].sizes.size() - dim;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    CallTensor& other = call.tensors[i];
    Dims sizes = other.sizes;
    for (std::size_t d = 0; d < sizes.size(); ++d) {
      const bool is_same_dim = sizes.size() - d == from_back;
      const bool falls =
          reach == Reach::Alone ? i == tensor && d == dim : reach != Reach::SameDim || is_same_dim;
      if (falls && sizes[d] == old) sizes[d] = lower;
    }
    change_sizes(other, sizes);
    if (other.dtype == ScalarType::Long && other.min == 0 &&
        other.max == static_cast<double>(old - 1)) {
      other.max = static_cast<double>(lower - 1);
    }
  }
  if (reach != Reach::Arguments) return;
  for_each_integer(call.args, [&](std::int64_t& value) { value = value == old ? lower : value; });
}

class CallShrinker {
 public:
  CallShrinker(OperatorCall failing, Target& aten,
               const std::function<bool(const AnyCase&)>& still_fails,
               const std::function<bool()>& keep_going)
      : op_(*find_operator(failing.name)),
        best_(std::move(failing)),
        aten_(aten),
        still_fails_(still_fails),
        keep_going_(keep_going) {}

  OperatorCall run() {
    for (std::optional<OperatorCall> before; before != best_ && keep_going_();) {
      before = best_;
      simplify_layouts();
      lower_sizes();
      // It would accept the invalid calls that these make, and a finding on one is no finding.
      if (op_.trusts_arguments()) continue;
      simplify_arguments();
      drop_dims();
      simplify_values();
    }
    return best_;
  }

 private:
  template <class Edit>
  bool attempt(const Edit& edit) {
    OperatorCall call = best_;
    edit(call);
    renumber_tensors(call);
    match_dim_order_argument(op_, call);
    if (call == best_ || !keep_going_() || complexity(op_, call) >= complexity(op_, best_)) {
      return false;
    }
    try {
      bind_arguments(call);
      if (!complete_call(op_, call, aten_)) return false;
      bind_arguments(call);
    } catch (const InputError&) {
      return false;
    }
    if (complexity(op_, call) >= complexity(op_, best_) || !still_fails_(call)) return false;
    best_ = std::move(call);
    return true;
  }

  // Tries an edit on every tensor at once, and then on each alone.
  template <class Edit>
  void attempt_on_tensors(const Edit& edit) {
    attempt([&](OperatorCall& call) { std::ranges::for_each(call.tensors, edit); });
    for (std::size_t i = 0; i < best_.tensors.size(); ++i) {
      attempt([&](OperatorCall& call) { edit(call.tensors[i]); });
    }
  }

  void simplify_layouts() {
    attempt_on_tensors(make_row_major);
    attempt_on_tensors([](CallTensor& tensor) { tensor.storage_offset = 0; });
    attempt_on_tensors([](CallTensor& tensor) {
      if (!tensor.strides.empty()) {
        tensor.dim_order = order_by_strides(std::exchange(tensor.strides, {}));
      }
    });
    // Channels-last is the layout that models really have.
    attempt_on_tensors([](CallTensor& tensor) {
      if (tensor.dim_order.size() == 4) tensor.dim_order = {0, 2, 3, 1};
      if (tensor.dim_order.size() == 5) tensor.dim_order = {0, 2, 3, 4, 1};
    });
  }

  void simplify_arguments() {
    for (std::size_t i = 0; i < best_.args.size(); ++i) {
      const reference::Parameter& parameter = op_.schema.args[i];
      if (parameter.default_value || parameter.is_optional) {
        attempt([&](OperatorCall& call) {
          call.args[i] = parameter.default_value.value_or(Argument{});
        });
      }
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

  void lower_size(std::size_t tensor, std::size_t dim, std::int64_t lower) {
    for (const Reach reach : {Reach::SameDim, Reach::SameSize, Reach::Arguments, Reach::Alone}) {
      if (op_.trusts_arguments() && reach != Reach::Arguments) continue;
      if (attempt([&](OperatorCall& call) { set_size(call, tensor, dim, lower, reach); })) return;
    }
  }

  void lower_sizes() {
    for (std::size_t tensor = 0; tensor < count_inputs(best_); ++tensor) {
      for (std::size_t dim = 0; dim < best_.tensors[tensor].sizes.size(); ++dim) {
        const std::int64_t size = best_.tensors[tensor].sizes[dim];
        for (const std::int64_t lower : {std::int64_t{1}, std::int64_t{2}, size / 2, size - 1}) {
          const Dims& sizes = best_.tensors[tensor].sizes;
          if (dim < sizes.size() && lower >= 1 && lower < sizes[dim]) {
            lower_size(tensor, dim, lower);
          }
        }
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
  OperatorCall best_;
  Target& aten_;
  const std::function<bool(const AnyCase&)>& still_fails_;
  const std::function<bool()>& keep_going_;
};

}  // namespace

OperatorCall shrink_call(OperatorCall failing, Target& aten,
                         const std::function<bool(const AnyCase&)>& still_fails,
                         const std::function<bool()>& keep_going) {
  return CallShrinker(std::move(failing), aten, still_fails, keep_going).run();
}

}  // namespace layoutcheck
