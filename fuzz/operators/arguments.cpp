#include "fuzz/operators/arguments.h"

#include <algorithm>
#include <map>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/call_shape.h"
#include "fuzz/operators/facts.h"

namespace layoutcheck {
namespace {

using reference::Parameter;
using reference::ParameterType;

Argument list_of(const Dims& values) {
  Argument::List entries;
  for (const std::int64_t value : values) entries.push_back({value});
  return {std::move(entries)};
}

// PyTorch names its arguments consistently, so a name says much about which values are valid.
class ArgumentDrawer {
 public:
  ArgumentDrawer(Random& random, const Operator& op, OperatorCall& call,
                 std::optional<CallStyle> style = {})
      : random_(random), op_(op), call_(call), shape_(random, op.name(), style) {
    dim_ = shape_.long_dim.value_or(dim_);
    if (op.hints.empty()) return;
    hint_ = op.hints[random.below(op.hints.size())];
    if (!op.trusts_arguments() && random.percent(25)) hint_ = {};
  }

  void start_from(const CallTensor& operand) {
    if (hint_.empty() && !op_.hints.empty()) hint_ = op_.hints[random_.below(op_.hints.size())];
    shape_.start_from(operand, hint_);
    sizes_ = operand.sizes;
    if (random_.percent(60)) dim_ = random_.one_of({1, rank() - 1, rank() - 1});
    takes_last_dims_ = random_.percent(40);
  }

  Argument draw(const Parameter& parameter) {
    name_ = parameter.name;
    if (auto hinted = shape_.hinted(hint_, name_, call_)) {
      if (!call_.tensors.empty()) sizes_ = call_.tensors[0].sizes;
      return *hinted;
    }
    if (shape_.window && parameter.is_list && named("kernel_size stride dilation padding") &&
        !op_.has(Fact::Pads)) {
      const std::size_t length =
          parameter.fixed_length > 0 ? parameter.fixed_length : shape_.spatial_dims;
      return list_of(repeated(length, {draw_like_layer(*shape_.window)}));
    }
    const bool is_rarely_given =
        parameter.type == ParameterType::Dtype || parameter.type == ParameterType::MemoryFormat;
    if (parameter.type == ParameterType::Other) return parameter.default_value.value_or(Argument{});
    if (parameter.default_value && random_.percent(is_rarely_given ? 85 : 40)) {
      return *parameter.default_value;
    }
    if (parameter.is_optional && random_.percent(25)) return {};
    if (!parameter.is_list) return draw_one(parameter.type);
    if (parameter.type == ParameterType::Int) return list_of(draw_integers(parameter.fixed_length));
    if (parameter.type == ParameterType::Tensor) {
      return draw_tensors(parameter.has_optional_entries);
    }
    const std::size_t length = parameter.fixed_length > 0               ? parameter.fixed_length
                               : parameter.type == ParameterType::Float ? shape_.spatial_dims
                                                                        : list_length_;
    Argument::List entries;
    while (entries.size() < length) {
      entries.push_back(name_ == "output_mask" ? Argument{true} : draw_one(parameter.type));
    }
    return {std::move(entries)};
  }

  // With no hint, an output that ATen cannot work out is taken to be like the first input.
  Argument draw_output(const Parameter& parameter) {
    if (auto hinted = shape_.hinted(hint_, parameter.name, call_)) return *hinted;
    return call_.add(
        {.sizes = sizes_, .dtype = call_.tensors.empty() ? shape_.dtype : call_.tensors[0].dtype});
  }

 private:
  bool named(std::string_view globs) const { return matches_any(name_, globs); }
  std::int64_t rank() const { return std::ssize(sizes_); }
  std::int64_t size_at_dim() const { return sizes_.empty() ? 1 : sizes_[dim_ % sizes_.size()]; }

  Argument draw_one(ParameterType type) {
    switch (type) {
      case ParameterType::Tensor: return call_.add(draw_tensor());
      case ParameterType::Int: return {draw_integer()};
      case ParameterType::Float: return {draw_real()};
      case ParameterType::Bool: return {random_.percent(50)};
      case ParameterType::Scalar:
        return is_floating(shape_.dtype) && random_.percent(60)
                   ? Argument{draw_real()}
                   : Argument{named("min* start") ? random_.between(-1, 1) : random_.between(1, 4)};
      case ParameterType::String: return {std::string(draw_word())};
      case ParameterType::Dtype:
        return {std::string(name_of(random_.pick(
            std::array{shape_.dtype, ScalarType::Float, ScalarType::Double, ScalarType::Long})))};
      case ParameterType::MemoryFormat: return {random_.one_of({0, 1, rank() == 5 ? 3 : 2})};
      case ParameterType::Other: return {};
    }
    std::unreachable();
  }

  // A layer is strided, dilated or neither, and mostly has the padding that keeps an image's size.
  std::int64_t draw_like_layer(std::int64_t window) {
    if (!layer_) {
      const bool is_dilated = window > 1 && op_.has(Fact::Convolves) && random_.percent(20);
      layer_ = {is_dilated ? 1 : random_.between(1, 2), is_dilated ? 2 : 1};
    }
    const auto [stride, dilation] = *layer_;
    if (named("padding")) return random_.percent(80) ? dilation * ((window - 1) / 2) : 0;
    return named("stride") ? stride : named("dilation") ? dilation : window;
  }

  double draw_real() {
    if (named("beta1 beta2 momentum dampening")) return random_.pick(std::array{0.5, 0.75, 0.875});
    if (named("eps")) return 0.125;
    if (named("min* start")) return random_.pick(std::array{-1.0, -0.5, 0.5});
    return random_.pick(std::array{0.5, 0.75, 1.0, 1.5, 2.0, 3.0});
  }

  std::string_view draw_word() {
    if (named("rounding_mode")) return random_.pick(word_list("floor", "trunc"));
    if (named("approximate")) return "tanh";
    if (named("reduce")) {
      return random_.pick(
          word_list("sum", "prod", "mean", "amax", "amin", "add", "multiply", "max"));
    }
    if (named("norm")) return random_.pick(word_list("ortho", "forward"));
    return random_.pick(word_list("L", "U", "left", "right", "same", "valid", "fro", "nuc",
                                  "reduced", "complete", "reflect", "replicate", "circular",
                                  "linear", "ij"));
  }

  std::int64_t draw_integer() {
    if (named("dim dim? *_dim dimension axis axis? source destination")) {
      if (named("dim0 dim2 axis1 destination") || op_.position_of("dim") == std::nullopt) {
        dim_ = random_.below(sizes_.size());
      }
      return static_cast<std::int64_t>(dim_ % std::max<std::size_t>(sizes_.size(), 1)) -
             (random_.percent(15) ? rank() : 0);
    }
    if (named("index start")) return random_.between(0, size_at_dim() - 1);
    if (named("k length size split_size end")) return random_.between(1, size_at_dim());
    if (named("reduction normalization mode *_mode")) return random_.between(0, 2);
    if (named("diagonal offset")) return random_.between(-1, 1);
    return random_.one_of({1, 1, 1, 2, 2, 2, 3, 0, 4});
  }

  Dims repeated(std::size_t length, std::initializer_list<std::int64_t> choices) {
    Dims values;
    while (values.size() < length) values.push_back(random_.one_of(choices));
    return values;
  }

  // The same elements under other sizes, or sizes that the first tensor broadcasts to.
  Dims draw_new_sizes() {
    Dims sizes = sizes_;
    if (op_.has(Fact::Broadcasts)) {
      for (std::int64_t& size : sizes) size = size == 1 ? random_.between(1, 3) : size;
      if (random_.percent(25)) sizes.insert(0, 2);
    } else if (sizes.size() >= 2 && random_.percent(40)) {
      const std::size_t dim = random_.below(sizes.size() - 1);
      sizes[dim] *= sizes[dim + 1];
      sizes.erase(dim + 1);
    } else if (random_.percent(70)) {
      random_.shuffle(sizes);
    }
    return sizes;
  }

  Dims draw_integers(std::size_t fixed_length) {
    const std::size_t spatial = fixed_length > 0 ? fixed_length : shape_.spatial_dims;
    if (named("dim dims dims_* axes axis source destination")) {
      Dims dims = Dims::iota(sizes_.size());
      takes_last_dims_ && !op_.has(Fact::Permutes) ? void(std::ranges::reverse(dims))
                                                   : random_.shuffle(dims);
      if (shape_.long_dim && dim_ < dims.size() && !op_.has(Fact::Permutes)) {
        std::iter_swap(dims.begin(), std::ranges::find(dims, static_cast<std::int64_t>(dim_)));
      }
      const std::size_t count = op_.has(Fact::Permutes) ? dims.size()
                                : fixed_length > 1      ? fixed_length
                                                        : list_length_;
      dims.resize_for_overwrite(std::min(count, dims.size()));
      return dims;
    }
    if (named("input_size input_sizes self_sizes")) return sizes_;
    if (named("size sizes shape")) return draw_new_sizes();
    if (named("normalized_shape")) return {sizes_.empty() ? 1 : sizes_[rank() - 1]};
    if (named("kernel_size stride")) return repeated(spatial, {1, 1, 2, 2, 2, 3});
    if (named("dilation")) return repeated(spatial, {1, 1, 1, 1, 1, 2});
    if (named("padding")) {
      return op_.has(Fact::Pads) ? repeated(spatial, {0, 1, 1, 1, 2})
                                 : repeated(spatial, {0, 0, 0, 1});
    }
    if (named("output_padding")) return repeated(spatial, {0});
    if (named("output_size")) return repeated(spatial, {1, 2, 3, 4, 5});
    if (named("pad")) return repeated(2 * std::min(list_length_, sizes_.size()), {0, 1, 1, 2});
    if (named("repeats")) return repeated(sizes_.size() + random_.one_of({0, 0, 0, 1}), {1, 1, 2});
    return repeated(fixed_length > 0 ? fixed_length : list_length_, {1, 1, 2, 2, 3});
  }

  // Sizes that are the first tensor's, or broadcast with them, or could be multiplied by them.
  Dims draw_related_sizes() {
    Dims sizes = sizes_;
    const std::size_t kind = random_.below(20);
    if (sizes.empty() || kind < 9) return sizes;
    if (kind == 9 || kind == 14) return {};
    if (kind < 14) {
      for (std::int64_t& size : sizes) {
        size = random_.percent(35) ? (size == 1 ? random_.between(1, 3) : 1) : size;
      }
    } else if (kind < 17) {
      for (std::size_t count = 1 + random_.below(sizes.size()); count > 0; --count) sizes.erase(0);
    } else if (kind < 18 || sizes.size() < 2) {
      return {size_at_dim()};
    } else {
      sizes[rank() - 2] = std::exchange(sizes[rank() - 1], random_.between(1, 4));
    }
    return sizes;
  }

  CallTensor draw_indices(Dims sizes, std::int64_t bound) {
    return {.sizes = std::move(sizes),
            .dtype = ScalarType::Long,
            .min = 0,
            .max = static_cast<double>(bound - 1),
            .seed = random_.between(0, 99)};
  }

  CallTensor draw_tensor() {
    if (named("index indices")) {
      Dims sizes = random_.percent(60) ? sizes_ : Dims{random_.between(1, size_at_dim())};
      return draw_indices(sizes, size_at_dim());
    }
    const Dims sizes =
        call_.tensors.empty() || named("self input grad_out*") ? sizes_ : draw_related_sizes();
    if (named("mask condition")) return shape_.tensor(sizes, ScalarType::Bool);
    if (named("weight bias running_* save_* mean invstd") && rank() >= 2 &&
        (op_.has(Fact::Normalizes) || random_.percent(85))) {
      CallTensor channels = shape_.tensor({sizes_[1]}, shape_.dtype);
      if (named("*var *invstd")) channels.min = 0.25;
      return channels;
    }
    // Past these, an integer shift or power overflows, and has no defined value.
    if (named("exponent") || (named("other") && op_.has(Fact::Shifts))) {
      CallTensor small = shape_.tensor(sizes, shape_.dtype);
      std::tie(small.min, small.max) = std::pair(0, 4);
      return small;
    }
    const bool differs = !call_.tensors.empty() && random_.percent(6);
    return shape_.tensor(sizes, differs
                                    ? random_.pick(std::array{ScalarType::Float, ScalarType::Double,
                                                              ScalarType::Int, ScalarType::Half})
                                    : shape_.dtype);
  }

  Argument draw_tensors(bool are_indices) {
    Argument::List entries;
    const Dims index_sizes = repeated(random_.one_of({1, 1, 2, 4}), {1, 2, 2, 3});
    for (std::size_t i = 0; i < list_length_; ++i) {
      Dims sizes = sizes_;
      if (!are_indices) {
        if (op_.has(Fact::Concatenates) && !sizes.empty()) {
          sizes[dim_ % sizes.size()] = random_.between(1, 3);
        }
        entries.push_back(call_.add(shape_.tensor(sizes, shape_.dtype)));
      } else if (i < sizes.size()) {
        const bool skips_dim = i + 1 < std::min(list_length_, sizes.size()) && random_.percent(40);
        entries.push_back(skips_dim ? Argument{}
                          : random_.percent(12)
                              ? call_.add(shape_.tensor({sizes[i]}, ScalarType::Bool))
                              : call_.add(draw_indices(index_sizes, sizes[i])));
      }
    }
    return {std::move(entries)};
  }

  Random& random_;
  const Operator& op_;
  OperatorCall& call_;
  CallShape shape_;
  std::string_view hint_;
  std::string_view name_;                // Of the parameter in hand.
  Dims sizes_ = shape_.sizes;            // Of the first tensor.
  std::size_t dim_ = random_.below(60);  // The dim that the call works along, modulo the rank.
  bool takes_last_dims_ = false;
  std::optional<std::pair<std::int64_t, std::int64_t>> layer_;  // Its stride and dilation.
  std::size_t list_length_ = random_.one_of({1, 1, 2, 2, 3});
};

}  // namespace

OperatorCall draw_arguments(Random& random, const Operator& op, Profile profile,
                            const CallStyle& style) {
  OperatorCall call{.profile = profile, .name = op.name()};
  ArgumentDrawer drawer(random, op, call, style);
  for (const Parameter& parameter : op.schema.args) call.args.push_back(drawer.draw(parameter));
  if (op.schema.in_aten) return call;
  for (const Parameter& parameter : op.schema.out) {
    call.out.push_back(drawer.draw_output(parameter));
  }
  return call;
}

OperatorCall draw_arguments_for(Random& random, const Operator& op, const CallTensor& operand) {
  OperatorCall call{.profile = Profile::PyTorch, .name = op.name()};
  ArgumentDrawer drawer(random, op, call);
  drawer.start_from(operand);
  for (const Parameter& parameter : op.schema.args) call.args.push_back(drawer.draw(parameter));
  return call;
}

std::optional<Argument> usual_argument(const Parameter& parameter) {
  if (parameter.default_value || parameter.is_optional) {
    return parameter.default_value.value_or(Argument{});
  }
  if (parameter.is_list) return std::nullopt;
  if (parameter.type == ParameterType::Bool) return Argument{false};
  if (parameter.type != ParameterType::Float) return std::nullopt;
  static const std::map<std::string_view, double> kByName{
      {"beta1", 0.9}, {"beta2", 0.999}, {"dampening", 0},  {"eps", 1e-5},       {"epsilon", 1e-5},
      {"lr", 0.01},   {"lr_decay", 0},  {"momentum", 0.1}, {"weight_decay", 0}, {"p", 2}};
  const auto found = kByName.find(parameter.name);
  return Argument{found != kByName.end() ? found->second : 1.0};
}

}  // namespace layoutcheck
