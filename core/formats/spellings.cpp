#include "layoutcheck/formats/spellings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

namespace layoutcheck {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

// `torch.float32` and `ScalarType::Float` without what comes before the name.
std::string unqualified(std::string_view text) {
  return fold(text.substr(text.find_last_of(".:") + 1));
}

// What lies inside the brackets of `torch.Size([1, 3])` or `std::vector<int>{1, 3}`.
std::string_view unwrap(std::string_view text) {
  constexpr std::string_view kOpeners = "([{";
  constexpr std::string_view kClosers = ")]}";
  for (std::size_t depth = 0; depth < kMaxNesting; ++depth) {
    text = trim(text);
    const std::size_t open = text.find_first_of(kOpeners);
    if (open == std::string_view::npos) break;
    const bool follows_name = open == 0 || std::isalpha(static_cast<unsigned char>(text[0])) != 0;
    if (!follows_name || text.back() != kClosers[kOpeners.find(text[open])]) {
      throw InputError(fmt::format("{} is not one list in matching brackets", quote(text)));
    }
    text = text.substr(open + 1, text.size() - open - 2);
  }
  return text;
}

// Insertions, deletions, substitutions and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before(b.size() + 1);
  std::vector<std::size_t> above(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});  // NOLINT(modernize-use-ranges): not in g++ 12
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
  }
  return row.back();
}

using enum ScalarType;

using DtypeName = std::pair<std::string_view, ScalarType>;

// Folded.
constexpr auto kDtypeAliases = std::to_array<DtypeName>({
    {"byte", Byte},
    {"char", Char},
    {"short", Short},
    {"int", Int},
    {"long", Long},
    {"half", Half},
    {"float", Float},
    {"double", Double},
    {"single", Float},
    {"fp16", Half},
    {"fp32", Float},
    {"fp64", Double},
    {"f16", Half},
    {"f32", Float},
    {"f64", Double},
    {"bf16", BFloat16},
    {"boolean", Bool},
    {"ubyte", Byte},
    {"ushort", UInt16},
    {"intc", Int},
    {"uintc", UInt32},
    {"longlong", Long},
    {"ulonglong", UInt64},
    {"chalf", ComplexHalf},
    {"cfloat", ComplexFloat},
    {"csingle", ComplexFloat},
    {"cdouble", ComplexDouble},
    {"complexhalf", ComplexHalf},
    {"complexfloat", ComplexFloat},
    {"complexdouble", ComplexDouble},
    {"i16", Short},
    {"i32", Int},
    {"i64", Long},
    {"u16", UInt16},
    {"u32", UInt32},
    {"u64", UInt64},
});

// clang-format off
// NumPy counts bytes, and safetensors bits. Only the case of the letter tells "i8" from "I8".
constexpr auto kTypestrs = std::to_array<DtypeName>({
    {"b1", Bool}, {"u1", Byte}, {"u2", UInt16}, {"u4", UInt32}, {"u8", UInt64}, {"i1", Char},
    {"i2", Short}, {"i4", Int}, {"i8", Long}, {"f2", Half}, {"f4", Float}, {"f8", Double},
    {"c8", ComplexFloat}, {"c16", ComplexDouble},
});
constexpr auto kSafetensorsNames = std::to_array<DtypeName>({
    {"U8", Byte}, {"I8", Char}, {"C64", ComplexFloat}, {"F8_E4M3", Float8_e4m3fn},
    {"F8_E5M2", Float8_e5m2}, {"F8_E4M3FNUZ", Float8_e4m3fnuz}, {"F8_E5M2FNUZ", Float8_e5m2fnuz},
});
// By DLPack's code. The bits then choose among those of one code.
constexpr auto kDlpackTypes = std::to_array<std::pair<std::int64_t, ScalarType>>({
    {0, Char}, {0, Short}, {0, Int}, {0, Long}, {1, Byte}, {1, UInt16}, {1, UInt32}, {1, UInt64},
    {2, Half}, {2, Float}, {2, Double}, {4, BFloat16}, {5, ComplexHalf}, {5, ComplexFloat},
    {5, ComplexDouble}, {6, Bool}, {10, Float8_e4m3fn}, {11, Float8_e4m3fnuz}, {12, Float8_e5m2},
    {13, Float8_e5m2fnuz},
});
// clang-format on

std::optional<ScalarType> find_in(std::span<const DtypeName> table, std::string_view name) {
  const auto entry = std::ranges::find(table, name, &DtypeName::first);
  return entry == table.end() ? std::nullopt : std::optional(entry->second);
}

std::optional<ScalarType> find_dtype(std::string_view folded) {
  for (const ScalarType dtype : kAll<ScalarType>) {
    if (fold(name_of(dtype)) == folded) return dtype;
  }
  return find_in(kDtypeAliases, folded);
}

}  // namespace

std::string fold(std::string_view word) {
  std::string folded;
  for (const char letter : word) {
    if (letter == '_' || letter == '-' || letter == ' ') continue;
    folded.push_back(static_cast<char>(std::tolower(static_cast<unsigned char>(letter))));
  }
  return folded;
}

bool is_near_miss(std::string_view typed, std::string_view word) {
  const std::size_t slips = word.size() >= 7 ? 2 : 1;
  return typed.size() <= word.size() + slips && edit_distance(typed, word) <= slips;
}

std::int64_t parse_integer(std::string_view text) {
  std::string_view digits = trim(text);
  if (digits.starts_with('+')) digits.remove_prefix(1);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error == std::errc::result_out_of_range) {
    throw InputError(fmt::format("{} does not fit a signed 64-bit integer", quote(text)));
  }
  const std::string_view rest(end, digits.data() + digits.size());
  const bool is_suffix =
      rest.size() <= 3 && rest.find_first_not_of("uUlL") == std::string_view::npos;
  // Three zeros could as well be thousands.
  const bool is_zero_fraction = rest == "." || rest == ".0" || rest == ".00";
  if (error != std::errc{} || !(is_suffix || is_zero_fraction)) {
    throw InputError(fmt::format("{} is not an integer", quote(text)));
  }
  return value;
}

std::optional<double> parse_not_finite(std::string_view text) {
  const std::string word = fold(text);
  if (word == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (word != "inf" && word != "infinity") return std::nullopt;
  return (text.contains('-') ? -1 : 1) * std::numeric_limits<double>::infinity();
}

Dims parse_list(std::string_view text) {
  constexpr std::string_view kTimes = "×";
  const std::string_view list = trim(unwrap(text));
  if (list.contains(',') && list.find_first_of("xX") != std::string_view::npos) {
    throw InputError(fmt::format(
        "{} has both x and commas: write decimal numbers, with one or the other", quote(text)));
  }
  Dims values;
  for (std::string_view rest = list; !rest.empty();) {
    if (values.size() == kMaxListLength) {
      throw InputError(fmt::format("the list has more than {} entries", kMaxListLength));
    }
    const std::size_t end =
        std::min({rest.find_first_of(",;xX* \t\r\n"), rest.find(kTimes), rest.size()});
    if (end == 0) throw InputError(fmt::format("{} has an empty entry", quote(text)));
    values.push_back(parse_integer(rest.substr(0, end)));
    rest = trim(rest.substr(end));
    const bool is_open = !rest.empty() && rest != ",";  // Only a comma may trail.
    if (rest.starts_with(kTimes)) {
      rest = trim(rest.substr(kTimes.size()));
    } else if (rest.find_first_of(",;xX*") == 0) {
      rest = trim(rest.substr(1));
    }
    if (rest.empty() && is_open) throw InputError(fmt::format("{} is cut short", quote(text)));
  }
  return values;
}

ScalarType parse_dtype(std::string_view text) {
  if (const auto exact = from_name<ScalarType>(text)) return *exact;
  std::string_view bare = trim(text);
  if (const std::size_t open = bare.find_first_of("'\"");
      open != bare.find_last_of("'\"")) {  // dtype('float32')
    bare = bare.substr(open + 1, bare.find_last_of("'\"") - open - 1);
  }
  if (bare.starts_with('>')) {
    throw InputError(
        fmt::format("{} is big-endian, which no tensor is: swap the bytes first", quote(text)));
  }
  if (bare.find_first_of("<|=") == 0) {
    if (const auto dtype = find_in(kTypestrs, bare.substr(1))) return *dtype;
    throw InputError(fmt::format(
        "no tensor has NumPy's type {}: convert the array with astype first", quote(text)));
  }
  if (bare == "i8" || bare == "u8") {
    throw InputError(
        fmt::format("{} is 8 bytes to NumPy and 8 bits to others: write it in full", quote(text)));
  }
  if (bare == "F4" || bare.starts_with("F6_")) {
    throw InputError(
        fmt::format("{} has less than a byte for each element in safetensors: give the layout of "
                    "its bytes, as uint8",
                    quote(text)));
  }
  if (const auto dtype = find_in(kTypestrs, bare)) return *dtype;
  if (const auto dtype = find_in(kSafetensorsNames, bare)) return *dtype;
  const std::string name = unqualified(bare);
  if (bare.starts_with("np.") || bare.starts_with("numpy.")) {  // PyTorch means others by these.
    if (name == "byte") return Char;
    if (name == "float") return Double;
    if (name == "int") return Long;
  }
  auto dtype = find_dtype(name);
  if (!dtype && name.starts_with('k')) dtype = find_dtype(name.substr(1));                 // kFloat
  if (!dtype && name.ends_with('t')) dtype = find_dtype(name.substr(0, name.size() - 1));  // int8_t
  if (dtype) return *dtype;
  throw InputError(
      fmt::format("{} is not a dtype: use a name such as float32 or int8", quote(text)));
}

ScalarType dlpack_dtype(std::int64_t code, std::int64_t bits, std::int64_t lanes) {
  for (const auto& [its_code, dtype] : kDlpackTypes) {
    if (its_code == code && 8 * item_size(dtype) == bits && lanes == 1) return dtype;
  }
  throw InputError(fmt::format("no tensor has DLPack's type of code {}, {} bits and {} lanes", code,
                               bits, lanes));
}

std::optional<ScalarType> usual_dtype_of_size(std::int64_t bytes) {
  for (const ScalarType dtype : {Byte, Half, Float, Double, ComplexDouble}) {
    if (item_size(dtype) == bytes) return dtype;
  }
  return std::nullopt;
}

Device parse_device(std::string_view text) {
  const std::size_t colon = text.find(':');
  const auto type = parse_name<DeviceType>(text.substr(0, colon), "device");
  const std::int64_t index =
      colon == std::string_view::npos ? 0 : parse_integer(text.substr(colon + 1));
  const std::int64_t last = type == DeviceType::CPU ? 0 : std::numeric_limits<DeviceIndex>::max();
  if (index < 0 || index > last) {
    throw InputError(fmt::format("the index in {} is not from 0 to {}", quote(text), last));
  }
  return {type, static_cast<DeviceIndex>(index)};
}

Dims parse_memory_format(std::string_view text, std::size_t rank) {
  constexpr auto kFormats =
      word_list("contiguous_format", "contiguous", "channels_last", "channels_last_3d");
  const std::string_view format = kFormats[parse_word(text, kFormats, "memory format")];
  Dims order = Dims::iota(rank);
  if (format.starts_with("contiguous")) return order;
  const std::size_t needed = format.ends_with("3d") ? 5 : 4;
  if (rank != needed) {
    throw InputError(fmt::format("{} needs {} dims, and the sizes have {}", format, needed, rank));
  }
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

std::size_t parse_word(std::string_view text, std::span<const std::string_view> words,
                       std::string_view what) {
  auto found = std::ranges::find(words, text);
  if (found == words.end()) found = std::ranges::find(words, unqualified(text), fold);
  if (found == words.end()) {
    throw InputError(
        fmt::format("{} is no {}: use one of {}", quote(text), what, fmt::join(words, ", ")));
  }
  return static_cast<std::size_t>(found - words.begin());
}

Dynamism parse_dynamism(std::string_view text) {
  if (const auto exact = from_name<Dynamism>(text)) return *exact;
  const std::string name = unqualified(text);
  if (name == "dynamicbound") return Dynamism::Bound;
  if (name == "dynamicunbound") return Dynamism::Unbound;
  return parse_name<Dynamism>(text, "dynamism");
}

}  // namespace layoutcheck
