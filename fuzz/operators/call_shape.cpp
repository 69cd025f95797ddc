#include "fuzz/operators/call_shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <ranges>
#include <vector>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/growth.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

// Splits at each separator that is outside brackets.
std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    if (i == text.size() || (text[i] == separator && depth == 0)) {
      if (i > start) parts.push_back(text.substr(start, i - start));
      start = i + 1;
    } else {
      depth += text[i] == '[' || text[i] == '{' ? 1 : text[i] == ']' || text[i] == '}' ? -1 : 0;
    }
  }
  if (depth != 0) {
    throw InputError(fmt::format("the brackets of the hint {} do not pair", quote(text)));
  }
  return parts;
}

std::pair<std::string_view, std::string_view> split_part(std::string_view part) {
  const std::string_view key = part.substr(0, part.find('='));
  if (key.size() + 1 >= part.size()) {
    throw InputError(fmt::format("{} in a hint is not name=value", quote(part)));
  }
  return {key, part.substr(key.size() + 1)};
}

bool is_key_of(std::string_view key, std::string_view name) {
  return key == name || (key.starts_with('*') && name.ends_with(key.substr(1)));
}

std::optional<double> real_in(std::string_view text) {
  double real = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), real);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(real)
                                                                  : std::nullopt;
}

constexpr std::array<std::int64_t, 7> kChannels{3, 3, 8, 8, 16, 24, 32};

std::int64_t draw_rate(Random& random, bool is_batch) {
  return is_batch ? random.one_of({0, 0, 0, 0, 1}) : random.one_of({0, 1, 1, 2, 2, 4});
}

ScalarType draw_call_dtype(Random& random) {
  using enum ScalarType;
  if (random.percent(50)) return Float;
  return random.pick(std::array{Double, Double, Half, Half, BFloat16, BFloat16, Long, Long, Int,
                                Int, Short, Char, Byte, Byte, Bool, Bool, ComplexFloat});
}

}  // namespace

CallShape::CallShape(Random& random, std::string_view operator_name, std::optional<CallStyle> style)
    : dtype(draw_call_dtype(random)),
      spatial_dims(random.one_of({1, 2, 2, 2, 3})),
      random_(random),
      style_(style),
      is_positive_(random.percent(25)) {
  auto rank = static_cast<std::size_t>(random.one_of({1, 2, 2, 2, 3, 3, 4, 4, 4, 4, 4, 4, 5, 5}));
  bool has_fixed_rank = false;
  for (const std::size_t count : {1, 2, 3}) {
    if (!operator_name.contains(word_list("1d", "2d", "3d")[count - 1])) continue;
    has_fixed_rank = true;
    spatial_dims = count;
    rank = count + random.one_of({2, 2, 2, 2, 1});
  }
  // With all sizes equal, most rules on how two tensors' sizes agree hold by themselves.
  const std::int64_t only_size = random.percent(15) ? random.between(2, rank > 4 ? 3 : 4) : 0;
  while (sizes.size() < rank) sizes.push_back(only_size > 0 ? only_size : draw_size());
  if (rank >= 2 && random.percent(operator_name.contains("linalg") ? 70 : 8)) {
    sizes[rank - 1] = sizes[rank - 2] = std::min<std::int64_t>(sizes[rank - 2], 5);
  }
  while (rough_numel(sizes) > 600) {
    *std::ranges::find_if(sizes, [](std::int64_t size) { return size > 1; }) /= 2;
  }
  while (spatial_.size() < spatial_dims) {
    spatial_.push_back(random.between(2, spatial_dims == 3 ? 4 : 6));
    kernel_.push_back(random.between(1, std::min<std::int64_t>(spatial_[spatial_.size() - 1], 3)));
  }
  if (style_ && style_->is_like_model) make_like_model(style_->random, has_fixed_rank);
  if (style_) grow_sizes(*style_);
}

void CallShape::make_like_model(Random& random, bool has_fixed_rank) {
  if (random.percent(60)) dtype = ScalarType::Float;
  if (!has_fixed_rank) spatial_dims = random.percent(90) ? 2 : 1;
  window = spatial_dims == 3 ? random.one_of({1, 2, 3}) : random.one_of({1, 2, 3, 3, 3, 5, 7});
  const std::int64_t side = std::max<std::int64_t>(*window, 3) + random.one_of({0, 1, 2});
  sizes = {random.one_of({1, 1, 2}), random.pick(kChannels)};
  spatial_ = kernel_ = {};
  while (spatial_.size() < spatial_dims) {
    sizes.push_back(side);
    spatial_.push_back(side);
    kernel_.push_back(*window);
  }
}

void CallShape::grow_sizes(CallStyle& style) {
  Random& random = style.random;
  const std::size_t rank = sizes.size();
  if (style.is_lopsided) {
    const Growth fast(random, 4);
    is_thin_ = random.percent(70);
    for (Dims* const dims : {&spatial_, &sizes}) {
      // Loops run along the last dim, and in an image along its channels.
      const std::size_t last = dims->size() - 1;
      long_dim = random.pick(std::array{last, last, std::min(last, 1UZ), random.below(last + 1)});
      const std::int64_t grown = fast((*dims)[*long_dim], style.steps);
      if (is_thin_ && dims == &sizes) {
        for (std::int64_t& size : sizes) size = std::min<std::int64_t>(size, random.between(1, 3));
      }
      (*dims)[*long_dim] = grown;
    }
    if (random.percent(25)) long_dim.reset();
    return;
  }
  // The sides of a model's image grow as one. With three colours it is an input, and only they do.
  if (window && sizes[1] == 3) {
    const Growth fast(random, 4);
    sizes[0] = random.between(1, 2);
    for (std::int64_t& side : spatial_) side = fast(side, style.steps);
    std::ranges::copy(spatial_, sizes.begin() + 2);
    return;
  }
  const Growth of_sides(random, random.one_of({0, 2, 2, 4}));
  const auto grow = [&](std::int64_t& size, bool is_side, bool is_batch) {
    const Growth own(random, draw_rate(random, is_batch));
    size = (is_side && window ? of_sides : own)(size, style.steps);
  };
  const bool is_square = rank >= 2 && sizes[rank - 1] == sizes[rank - 2] && random.percent(70);
  for (std::size_t dim = 0; dim < rank; ++dim) grow(sizes[dim], dim >= 2, dim == 0 && rank >= 3);
  if (is_square) sizes[rank - 2] = sizes[rank - 1];
  for (std::int64_t& size : spatial_) grow(size, true, false);
}

std::int64_t CallShape::draw_letter(char letter) {
  std::int64_t size = std::min<std::int64_t>(draw_size(), 17);
  if (!style_) return size;
  Random& random = style_->random;
  // By custom, these are channels, attention heads, and the features of one head.
  if (window && (letter == 'C' || letter == 'O')) size = random.pick(kChannels);
  if (window && letter == 'B') size = random.one_of({1, 2, 4, 8, 12});
  if (window && (letter == 'K' || letter == 'D')) size = random.one_of({8, 16, 32, 64, 64});
  if (!style_->is_lopsided) {
    return Growth(random, draw_rate(random, letter == 'B'))(size, style_->steps);
  }
  // The scores of attention, like many products, are square.
  if (letter == 'N' && letters_['M' - 'A'] > 0 && random.percent(40)) return letters_['M' - 'A'];
  const Growth fast(random, 4);
  if (letter != 'B' && random.percent(50)) return fast(size, style_->steps);
  return is_thin_ ? std::min(size, random.between(1, 3)) : size;
}

// Sets the letters and lists of a tensor in a hint so that it has these sizes, if it can.
bool CallShape::fit_dims(std::string_view text, const Dims& given) {
  const std::vector<std::string_view> parts = split(text, ',');
  const auto is_list = [](std::string_view part) { return part.find_first_of("*<s") == 0; };
  const std::size_t fixed = parts.size() - std::ranges::count_if(parts, is_list);
  if (fixed > given.size() || (fixed == parts.size() && fixed < given.size())) return false;
  std::span<const std::int64_t> rest(given);
  for (const std::string_view part : parts) {
    const std::size_t count = is_list(part) ? given.size() - fixed : 1;
    const Dims own(rest.first(std::min(count, rest.size())));
    rest = rest.subspan(own.size());
    if (is_list(part)) {
      (part == "s" ? spatial_ : sizes) = own;
      if (part == "<") sizes.push_back(1);
    } else if (const char letter = part.back(); letter >= 'A' && letter <= 'Z' && !own.empty()) {
      const std::int64_t factor = read_number(part.substr(0, part.size() - 1));
      letters_[letter - 'A'] = std::max<std::int64_t>(own[0] / factor, 1);
    }
  }
  return true;
}

void CallShape::start_from(const CallTensor& first, std::string_view hint) {
  given_sizes_ = sizes = first.sizes;
  dtype = first.dtype;
  is_positive_ = false;
  if (const std::size_t start = hint.find("=x["); start != std::string_view::npos) {
    const std::string_view value = split(hint.substr(start + 1), ' ').front();
    for (const std::string_view choice : split(value, '|')) {
      const std::size_t open = choice.find('[') + 1;
      if (fit_dims(choice.substr(open, choice.find(']') - open), first.sizes)) break;
    }
  }
  if (sizes.empty()) sizes = {1};
  kernel_ = spatial_;
  for (std::int64_t& size : kernel_) size = random_.between(1, std::min<std::int64_t>(size, 3));
}

std::int64_t CallShape::draw_size() {
  if (!given_sizes_.empty() && random_.percent(50)) return random_.pick(given_sizes_);
  if (has_wide_size_ || !random_.percent(6)) return random_.one_of({1, 2, 2, 2, 3, 3, 3, 4, 5});
  has_wide_size_ = true;
  return random_.one_of({7, 8, 9, 15, 16, 17, 31, 32, 33, 65});
}

CallTensor CallShape::tensor(const Dims& tensor_sizes, ScalarType tensor_dtype) {
  CallTensor made{.sizes = tensor_sizes, .dtype = tensor_dtype, .seed = random_.between(0, 99)};
  if (is_floating(number_type(tensor_dtype))) {
    if (is_positive_) std::tie(made.min, made.max) = std::pair(0, 1);
  } else if (tensor_dtype != ScalarType::Bool) {
    // Without 0, an integer can be divided by.
    std::tie(made.min, made.max) =
        is_positive_ ? std::pair(1, 6) : std::pair(is_unsigned(tensor_dtype) ? 1 : -60, 120);
  }
  return made;
}

// A product of digits and of capital letters, each of which is one random size for the whole call.
// L is the position of the dim that follows `<`.
std::int64_t CallShape::read_number(std::string_view text) {
  std::int64_t product = 1;
  const auto digits = std::from_chars(text.data(), text.data() + text.size(), product);
  if (digits.ec == std::errc::result_out_of_range) {
    throw InputError(fmt::format("{} in a hint is too large", quote(text)));
  }
  for (const char letter : std::string_view(digits.ptr, text.data() + text.size())) {
    if (letter < 'A' || letter > 'Z' || (std::abs(product) > 4096 && !style_)) {
      throw InputError(fmt::format("{} in a hint is no size", quote(text)));
    }
    std::int64_t& size = letters_[letter - 'A'];
    if (size == 0) size = draw_letter(letter);
    // A product that is too large is cut to one that every limit still refuses.
    product = std::clamp(product, -kMaxCallElements, kMaxCallElements + 1) *
              (letter == 'L' ? std::ssize(sizes) - 1 : size);
  }
  return product;
}

Dims CallShape::read_dims(std::string_view text) {
  Dims dims;
  for (const std::string_view part : split(text, ',')) {
    const Dims one{part.find_first_of("*<skz") == 0 ? 0 : read_number(part)};
    const IntList list = part == "*"   ? IntList(sizes)
                         : part == "<" ? IntList(std::span(sizes).first(sizes.size() - 1))
                         : part == "s" ? IntList(spatial_)
                         : part == "k" || part == "z" ? IntList(kernel_)
                                                      : IntList(one);
    for (const std::int64_t size : list) dims.push_back(part == "z" ? 0 : size);
  }
  return dims;
}

Argument CallShape::read_value(std::string_view text, OperatorCall& call) {
  Argument::List entries;
  if (text.starts_with('{')) {
    for (const std::string_view entry : split(text.substr(1, text.size() - 2), ',')) {
      entries.push_back(read_value(entry, call));
    }
    return {std::move(entries)};
  }
  const std::size_t open = text.find('[');
  if (open == std::string_view::npos) {
    if (text == "null") return {};
    if (text == "true" || text == "false") return {text == "true"};
    if (const auto real = real_in(text); real && text.contains('.')) return {*real};
    return text[0] >= 'a' ? Argument{std::string(text)} : Argument{read_number(text)};
  }
  const std::size_t close = std::min(text.find(']', open), text.size() - 1);
  const Dims dims = read_dims(text.substr(open + 1, close - open - 1));
  if (open == 0) {
    for (const std::int64_t value : dims) entries.push_back({value});
    return {std::move(entries)};
  }
  const std::string_view type = text.substr(0, open);
  const auto named = type == "x" || type == "sorted" ? dtype : from_name<ScalarType>(type);
  if (!named || !(has_values(*named) || is_complex(*named)) ||
      std::ranges::any_of(dims, [](std::int64_t size) { return size < 0; })) {
    throw InputError(fmt::format("{} in a hint is no tensor", quote(text)));
  }
  CallTensor made = tensor(dims, *named);
  if (const auto bounds = split(text.substr(close + 1), ':'); bounds.size() == 2) {
    made.min = real_in(bounds[0]).value_or(0);
    made.max = real_in(bounds[1]).value_or(0);
    if (!real_in(bounds[1])) made.max = static_cast<double>(read_number(bounds[1]));
    if (!is_floating(made.dtype)) made.max = std::max(made.min, made.max - 1);
  }
  if (const std::string_view listed = text.substr(close + 1); listed.starts_with('{')) {
    for (const std::string_view number : split(listed.substr(1, listed.size() - 2), ',')) {
      made.elements.push_back(real_in(number).value_or(0));
    }
    if (std::ssize(made.elements) != rough_numel(dims) || is_complex(made.dtype)) {
      throw InputError(fmt::format("{} in a hint needs one number for each element", quote(text)));
    }
  }
  if (type == "sorted") std::ranges::sort(made.elements = numbers_in(made));
  return call.add(std::move(made));
}

void CallShape::check_hint(std::string_view hint, std::span<const std::string> names) {
  for (const std::string_view part : split(hint, ' ')) {
    const auto [key, value] = split_part(part);
    if (std::ranges::none_of(names, std::bind_front(is_key_of, key))) {
      throw InputError(fmt::format("{} in a hint names no argument", quote(key)));
    }
    OperatorCall unused;
    for (const std::string_view choice : split(value, '|')) read_value(choice, unused);
  }
}

std::optional<Argument> CallShape::hinted(std::string_view hint, std::string_view name,
                                          OperatorCall& call) {
  for (const std::string_view part : split(hint, ' ')) {
    const auto [key, value] = split_part(part);
    if (!is_key_of(key, name)) continue;
    const auto choices = split(value, '|');
    if (!choices.empty()) return read_value(random_.pick(choices), call);
  }
  return std::nullopt;
}

}  // namespace layoutcheck
