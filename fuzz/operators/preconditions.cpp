#include "fuzz/operators/preconditions.h"

#include <algorithm>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/values.h"

namespace layoutcheck {
namespace {

// A call's arguments by their names. Each is null or empty if there is none of that name and type.
struct NamedArguments {
  const Operator& op;
  const OperatorCall& call;

  const CallTensor* tensor(std::string_view name) const {
    const auto position = op.position_of(name);
    const auto* const id = position ? call.args[*position].as<TensorId>() : nullptr;
    return id != nullptr ? &call[*id] : nullptr;
  }
  bool is_true(std::string_view name) const {
    const auto position = op.position_of(name);
    return position && call.args[*position] == Argument{true};
  }
  // Whether the call has both tensors, and their sizes differ.
  bool sizes_differ(std::string_view one, std::string_view other) const {
    return tensor(one) != nullptr && tensor(other) != nullptr &&
           tensor(one)->sizes != tensor(other)->sizes;
  }
  Dims integers(std::string_view name) const {
    const auto position = op.position_of(name);
    if (!position) return {};
    const auto* const list = call.args[*position].as<Argument::List>();
    Dims numbers;
    for (const Argument& entry : list != nullptr ? *list : Argument::List{call.args[*position]}) {
      if (const auto* const number = entry.as<std::int64_t>()) numbers.push_back(*number);
    }
    return numbers;
  }
};

bool has_randomness_on(const NamedArguments& args) {
  for (const std::string_view name : {"dropout", "dropout_p"}) {
    if (const auto position = args.op.position_of(name)) {
      return args.call.args[*position] != Argument{0.0};
    }
  }
  return args.is_true("train") || args.is_true("training");
}

bool has_odd_groups(const NamedArguments& args) {
  const CallTensor* const input = args.tensor("input");
  const Dims groups = args.integers("group");
  if (input == nullptr || groups.empty()) return false;
  const Dims& sizes = input->sizes;
  return sizes.size() < 2 || args.integers("N") != Dims{sizes[0]} ||
         args.integers("C") != Dims{sizes[1]} || groups[0] < 1 || sizes[1] % groups[0] != 0;
}

bool has_odd_statistics(const NamedArguments& args) {
  const CallTensor* const mean = args.tensor("mean");
  const CallTensor* const rstd = args.tensor("rstd");
  const CallTensor* const input = args.tensor("input");
  if (mean == nullptr || rstd == nullptr || input == nullptr) return false;
  const Dims normalized = args.integers("normalized_shape");
  return mean->sizes != rstd->sizes ||
         (!normalized.empty() &&
          saturating_multiply(rough_numel(mean->sizes), rough_numel(normalized)) !=
              rough_numel(input->sizes));
}

// Each index of a max pool's backward names a place in one plane of the input.
bool has_odd_pool_indices(const NamedArguments& args) {
  const CallTensor* const self = args.tensor("self");
  const CallTensor* const indices = args.tensor("indices");
  if (!args.op.has(Fact::PicksAmongTies) || self == nullptr || indices == nullptr) return false;
  const std::size_t spatial = args.op.name().contains("3d") ? 3 : 2;
  if (self->sizes.size() < spatial || indices->sizes.size() != self->sizes.size() ||
      args.sizes_differ("grad_output", "indices")) {
    return true;
  }
  const std::span sizes(self->sizes);
  const auto plane = static_cast<double>(rough_numel(sizes.last(spatial)));
  return !std::ranges::equal(sizes.first(sizes.size() - spatial),
                             std::span(indices->sizes).first(sizes.size() - spatial)) ||
         std::ranges::any_of(numbers_in(*indices),
                             [&](double index) { return index < 0 || index >= plane; });
}

// A dilated window of a max pool can step over the whole input, and then has no maximum.
bool has_window_in_padding(const NamedArguments& args) {
  const CallTensor* const self = args.tensor("self");
  const Dims padding = args.integers("padding");
  const Dims dilation = args.integers("dilation");
  if (!args.op.has(Fact::PoolsMaxima) || self == nullptr || padding.empty() || dilation.empty()) {
    return false;
  }
  const std::size_t spatial =
      std::min<std::size_t>(self->sizes.size(), args.op.name().contains("3d")   ? 3
                                                : args.op.name().contains("2d") ? 2
                                                                                : 1);
  for (std::size_t dim = 0; dim < spatial; ++dim) {
    // One number stands for every dim.
    if (padding[dim % padding.size()] > 0 &&
        dilation[dim % dilation.size()] > std::span(self->sizes).last(spatial)[dim]) {
      return true;
    }
  }
  return false;
}

bool has_odd_pool_gradient(const NamedArguments& args) {
  const CallTensor* const self = args.tensor("self");
  const CallTensor* const gradient = args.tensor("grad_output");
  if (!args.op.has(Fact::AveragesVolumes) || self == nullptr || gradient == nullptr ||
      self->sizes.size() < 3) {
    return false;
  }
  return gradient->sizes.size() != self->sizes.size() ||
         !std::equal(self->sizes.begin(), self->sizes.end() - 3, gradient->sizes.begin());
}

bool has_odd_count(const NamedArguments& args) {
  const CallTensor* const input = args.tensor("input");
  const Dims numel = args.integers("numel");
  return input != nullptr && !numel.empty() &&
         (numel[0] != rough_numel(input->sizes) || args.integers("bit_width").contains(0));
}

bool has_odd_bias_sizes(const NamedArguments& args) {
  const CallTensor* const gradient = args.tensor("grad_output");
  const Dims sizes = args.integers("bias_sizes");
  const auto mask = args.op.position_of("output_mask");
  if (gradient == nullptr || gradient->sizes.size() < 2 || sizes.empty() || !mask) return false;
  const auto* const wanted = args.call.args[*mask].as<Argument::List>();
  return wanted != nullptr && !wanted->empty() && wanted->back() == Argument{true} &&
         sizes != Dims{gradient->sizes[1]};
}

// The forward call would have refused these, and the backward one counts them in a table.
bool has_odd_embedding_indices(const NamedArguments& args) {
  const CallTensor* const indices = args.tensor("indices");
  const Dims rows = args.integers("num_weights");
  return indices != nullptr && !rows.empty() &&
         std::ranges::any_of(numbers_in(*indices), [&](double index) {
           return index < 0 || index >= static_cast<double>(rows[0]);
         });
}

}  // namespace

std::optional<std::string_view> find_broken_precondition(const Operator& op,
                                                         const OperatorCall& call) {
  const NamedArguments args{op, call};
  if (args.integers("kernel_size").contains(0) || args.integers("n_bins").contains(0)) {
    return "a window or a count of bins is 0";
  }
  if (op.schema.is_random && has_randomness_on(args)) {
    return "its dropout or its training mode makes it random";
  }
  if (args.is_true("unsafe")) return "its own checks are turned off";
  if (op.has(Fact::NeedsTargetLikeInput) && args.sizes_differ("self", "target")) {
    return "the target has other sizes than the input";
  }
  if (op.has(Fact::NeedsMatrix) && args.tensor("self")->sizes.size() != 2) {
    return "the input is not a matrix";
  }
  if (has_odd_pool_gradient(args)) return "the gradient has other planes than the input";
  if (has_odd_bias_sizes(args)) return "the bias has other sizes than the channels";
  if (has_odd_count(args)) return "the count of elements or of bits does not suit the input";
  if (has_window_in_padding(args)) return "a window may lie wholly in the padding";
  if (has_odd_groups(args)) return "N, C and the count of groups do not suit the input";
  if (has_odd_statistics(args)) return "the saved mean and deviation do not suit the input";
  if (has_odd_embedding_indices(args)) return "an index is outside the embedding";
  if (has_odd_pool_indices(args)) return "the indices are not those of a pool of this input";
  return std::nullopt;
}

}  // namespace layoutcheck
