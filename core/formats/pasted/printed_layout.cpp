#include "layoutcheck/formats/pasted/printed_layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/json.h"
#include "layoutcheck/formats/pasted/complaints.h"
#include "layoutcheck/formats/spellings.h"

namespace layoutcheck {
namespace {

using enum PrintedKey;
using Weight = UnclearPrintout::Weight;

// A printout's values, parsed.
struct Numbers {
  Dims sizes;
  std::optional<Dims> strides{};
  std::optional<Dims> dim_order{};
  std::optional<ScalarType> dtype{};
  std::int64_t offset = 0;
  bool has_byte_offset = false;

  /// Whether each stride that is ever stepped along has this property.
  bool all_strides(const auto& holds) const {
    for (std::size_t dim = 0; strides && dim < strides->size(); ++dim) {
      if (sizes[dim] != 1 && !holds((*strides)[dim])) return false;
    }
    return true;
  }
  /// Two shapes, taken for a shape and its strides, seldom do.
  bool keeps_elements_apart() const {
    std::multimap<std::int64_t, std::int64_t> size_by_stride;
    for (std::size_t dim = 0; strides && dim < strides->size(); ++dim) {
      if (sizes[dim] > 1 && (*strides)[dim] != 0) {
        size_by_stride.emplace((*strides)[dim], sizes[dim]);
      }
    }
    double span = 0;
    return std::ranges::all_of(size_by_stride, [&](const auto& entry) {
      const auto stride = static_cast<double>(entry.first);
      return stride < 0 ||
             stride > std::exchange(span, span + (stride * static_cast<double>(entry.second - 1)));
    });
  }
  bool has_strides_of(std::int64_t itemsize) const {
    return all_strides([&](std::int64_t stride) { return stride % itemsize == 0; });
  }
};

Numbers numbers_of(const Printout& printout, const PastedHints& hints,
                   std::vector<std::string>& warnings) {
  Numbers numbers{.sizes = parse_list(printout[Sizes].value()), .dtype = hints.dtype};
  // The array interface has None for the strides of a row-major array.
  if (const auto& text = printout[Strides]; text && *text != "None") {
    numbers.strides = parse_list(*text);
  }
  if (const auto& text = printout[DimOrder]) numbers.dim_order = parse_list(*text);
  if (const auto& text = printout[Offset]) numbers.offset = parse_integer(*text);
  numbers.has_byte_offset = printout.clues.byte_offset;
  if (const auto& text = printout[Dtype]) {
    numbers.dtype = parse_dtype(*text);
    if (hints.dtype && hints.dtype != numbers.dtype) {
      warnings.emplace_back("the text has its own dtype, so --dtype is not used");
    }
  } else if (const auto& itemsize = printout[Itemsize]; itemsize && !numbers.dtype) {
    numbers.dtype = usual_dtype_of_size(parse_integer(*itemsize));
    if (!numbers.dtype) throw InputError(fmt::format("no tensor has items of {} bytes", *itemsize));
    warnings.push_back(
        fmt::format("only the item size is given, so {} is assumed: pass --dtype", *numbers.dtype));
  }
  return numbers;
}

// Nothing if both readings are possible, and differ.
std::optional<bool> are_bytes(const Numbers& numbers, std::optional<Api> api) {
  if (api) return api == Api::NumPy;
  const std::int64_t itemsize = numbers.dtype ? item_size(*numbers.dtype) : 2;
  const bool never_moves = numbers.all_strides([](std::int64_t stride) { return stride == 0; });
  if (itemsize == 1 || never_moves || !numbers.has_strides_of(itemsize)) return false;
  return std::nullopt;
}

// The text's own words win over the flag, which may only ask for advice in another API.
std::optional<Api> api_of(const Printout& printout, const Numbers& numbers,
                          std::optional<Api> flag) {
  if (printout.clues.pytorch != printout.clues.numpy) {
    return printout.clues.numpy ? Api::NumPy : Api::PyTorch;
  }
  if (flag) return flag;
  // PyTorch has no negative strides, and prints its own name before a dtype.
  const bool is_reversed = !numbers.all_strides([](std::int64_t stride) { return stride >= 0; });
  const bool is_like_numpy = !printout.has_named_strides && printout[Dtype] && numbers.dtype &&
                             item_size(*numbers.dtype) > 1 &&
                             numbers.has_strides_of(item_size(*numbers.dtype));
  return is_like_numpy || (is_reversed && printout.has_named_strides) ? std::optional(Api::NumPy)
                                                                      : std::nullopt;
}

// A logger puts words before each line, so the strides may not start theirs.
std::optional<UnclearPrintout> find_later_strides(const Printout& printout, Numbers numbers) {
  for (const std::string& tuple : printout.later_tuples) {
    numbers.strides = parse_list(tuple);
    if (numbers.strides->size() == numbers.sizes.size() && numbers.keeps_elements_apart()) {
      return UnclearPrintout{
          fmt::format("{}, on a later line, may be the strides of the sizes {}: print the two on "
                      "one line",
                      tuple, numbers.sizes),
          Weight::MayBeLayout};
    }
  }
  return std::nullopt;
}

std::optional<UnclearPrintout> find_gap(const Printout& printout, const Numbers& numbers) {
  const auto& order = numbers.strides ? numbers.strides : numbers.dim_order;
  if (auto later = order ? std::nullopt : find_later_strides(printout, numbers)) return later;
  if (order ? order->size() != numbers.sizes.size() : !printout[Strides] || !printout.clues.numpy) {
    return UnclearPrintout{
        fmt::format("it gives the sizes {}, and no strides for them. In PyTorch, {} has the rest, "
                    "and in NumPy {}",
                    numbers.sizes, kPrintTensor, kPrintArray),
        numbers.strides &&
                (printout.has_named_strides || (printout.clues.pytorch && printout[Dtype]))
            ? Weight::MayBeLayout
            : Weight::LikelyOtherText};
  }
  if (numbers.strides && !printout.has_named_strides && printout.clues.pytorch &&
      numbers.sizes.size() > 2 &&
      std::ranges::is_permutation(*numbers.strides, Dims::iota(numbers.sizes.size()))) {
    return UnclearPrintout{
        fmt::format("{} may be strides or a dim order: print it with its name", *numbers.strides)};
  }
  return std::nullopt;
}

bool is_row_major(const Case& test) {
  std::int64_t dense = 1;
  for (std::size_t dim = test.strides.size(); dim-- > 0;) {
    if ((test.sizes[dim] != 1 && test.strides[dim] != dense) ||
        __builtin_mul_overflow(dense, test.sizes[dim], &dense)) {
      return false;
    }
  }
  return true;
}

ScalarType guess_dtype(const Numbers& numbers) {
  std::int64_t itemsize = 8;
  while (!numbers.has_strides_of(itemsize)) itemsize /= 2;
  return usual_dtype_of_size(itemsize).value();
}

// Through the reader of case files, so that both follow the same rules.
SavedCase case_of(const Numbers& numbers, bool in_bytes) {
  Json json{{"sizes", numbers.sizes}};
  set_if_given(json, in_bytes ? "byte_strides" : "strides", numbers.strides);
  set_if_given(json, "dim_order", numbers.dim_order);
  set_if_given(json, "dtype", numbers.dtype);
  json[in_bytes || numbers.has_byte_offset ? "byte_offset" : "storage_offset"] = numbers.offset;
  auto saved = parse_case(dump(json));
  if (!saved) throw InputError(saved.error().cause);
  return std::move(*saved);
}

std::string words_for(const Numbers& numbers, bool in_bytes) {
  const std::string_view unit = in_bytes ? "bytes" : "elements";
  std::string text = fmt::format("sizes {}", numbers.sizes);
  if (numbers.strides) text += fmt::format(", strides {} in {}", *numbers.strides, unit);
  if (numbers.dim_order) text += fmt::format(", dim order {}", *numbers.dim_order);
  if (numbers.offset != 0) {
    text +=
        fmt::format(", offset {} in {}", numbers.offset, numbers.has_byte_offset ? "bytes" : unit);
  }
  return text + (numbers.dtype ? fmt::format(", {}", *numbers.dtype) : ", no dtype");
}

}  // namespace

std::expected<Pasted, UnclearPrintout> layout_of(const Printout& printout,
                                                 const PastedHints& hints) try {
  if (!printout[Sizes]) {
    return std::unexpected(UnclearPrintout{
        fmt::format("no shape is near the strides {}, so they are not checked",
                    printout[Strides].value_or("")),
        printout.clues.pytorch || printout.clues.numpy ? Weight::Error : Weight::MayBeLayout});
  }
  Pasted pasted{.line = printout.line};
  Numbers numbers = numbers_of(printout, hints, pasted.warnings);
  if (auto gap = find_gap(printout, numbers)) return std::unexpected(std::move(*gap));
  const auto api = api_of(printout, numbers, hints.api);
  const auto in_bytes = are_bytes(numbers, api);
  // Two tuples with no names could be anything.
  const bool is_bare = numbers.strides && !printout.has_named_strides && !api;
  if (!in_bytes || is_bare) {
    return std::unexpected(UnclearPrintout{
        fmt::format("{} {} the strides of the sizes {}, in bytes or in elements: pass --for numpy "
                    "for bytes, or --for pytorch for elements",
                    numbers.strides.value_or(Dims{}), is_bare ? "may be" : "are", numbers.sizes),
        !is_bare                         ? Weight::Error
        : numbers.keeps_elements_apart() ? Weight::MayBeLayout
                                         : Weight::LikelyOtherText});
  }
  pasted.read = words_for(numbers, *in_bytes);
  const bool guesses_dtype = *in_bytes && !numbers.dtype;
  if (guesses_dtype) {
    numbers.dtype = guess_dtype(numbers);
    pasted.warnings.push_back(
        fmt::format("no dtype is given, so {} is assumed from the strides. A smaller one would "
                    "have gaps: pass --dtype",
                    *numbers.dtype));
  }
  SavedCase& saved = pasted.layout.emplace(case_of(numbers, *in_bytes));
  if (guesses_dtype && printout.clues.not_row_major && is_row_major(saved.tensor_case())) {
    throw InputError(
        "the array is not C-contiguous, and with no dtype its strides do not show why: pass "
        "--dtype");
  }
  saved.spelling.api = api;
  if (api == Api::PyTorch) {
    std::ranges::move(oddities_that_contiguous_keeps(saved.tensor_case()),
                      std::back_inserter(pasted.warnings));
  }
  return pasted;
} catch (const InputError& error) {
  return std::unexpected(
      UnclearPrintout{error.what(), printout[Strides] ? Weight::Error : Weight::LikelyOtherText});
}

}  // namespace layoutcheck
