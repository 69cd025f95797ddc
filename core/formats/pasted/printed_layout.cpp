#include "layoutcheck/formats/pasted/printed_layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/json_writer.h"
#include "layoutcheck/formats/spellings.h"

namespace layoutcheck {
namespace {

using enum PrintedKey;

// A printout's values, parsed.
struct Numbers {
  Dims sizes;
  std::optional<Dims> strides{};
  std::optional<Dims> dim_order{};
  std::optional<ScalarType> dtype{};
  std::int64_t offset = 0;

  /// Whether each stride that is ever stepped along has this property.
  bool all_strides(const auto& holds) const {
    for (std::size_t dim = 0; strides && dim < strides->size(); ++dim) {
      if (sizes[dim] != 1 && !holds((*strides)[dim])) return false;
    }
    return true;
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
  if (const auto& text = printout[Dtype]) {
    numbers.dtype = parse_dtype(*text);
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

std::optional<Api> api_of(const Printout& printout, const Numbers& numbers) {
  // PyTorch has no negative strides.
  if (!numbers.all_strides([](std::int64_t stride) { return stride >= 0; })) return Api::NumPy;
  if (printout.clues.pytorch == printout.clues.numpy) return std::nullopt;
  return printout.clues.numpy ? Api::NumPy : Api::PyTorch;
}

ScalarType guess_dtype(const Numbers& numbers) {
  std::int64_t itemsize = 8;
  while (!numbers.has_strides_of(itemsize)) itemsize /= 2;
  return usual_dtype_of_size(itemsize).value();
}

// Through the reader of case files, so that both follow the same rules.
SavedCase case_of(const Numbers& numbers, bool in_bytes) {
  std::string json;
  JsonObject(json)
      .add("sizes", numbers.sizes)
      .add_if_set(in_bytes ? "byte_strides" : "strides", numbers.strides)
      .add_if_set("dim_order", numbers.dim_order)
      .add_if_set("dtype", numbers.dtype)
      .add(in_bytes ? "byte_offset" : "storage_offset", numbers.offset);
  auto saved = parse_case(json);
  if (!saved) throw InputError(saved.error().cause);
  return std::move(*saved);
}

std::string words_for(const Numbers& numbers, bool in_bytes) {
  const std::string_view unit = in_bytes ? "bytes" : "elements";
  std::string text = fmt::format("sizes {}", numbers.sizes);
  if (numbers.strides) text += fmt::format(", strides {} in {}", *numbers.strides, unit);
  if (numbers.dim_order) text += fmt::format(", dim order {}", *numbers.dim_order);
  if (numbers.offset != 0) text += fmt::format(", offset {} in {}", numbers.offset, unit);
  return text + (numbers.dtype ? fmt::format(", {}", *numbers.dtype) : ", no dtype");
}

}  // namespace

std::expected<Pasted, UnclearPrintout> layout_of(const Printout& printout,
                                                 const PastedHints& hints) try {
  Pasted pasted{.line = printout.line};
  Numbers numbers = numbers_of(printout, hints, pasted.warnings);
  const bool is_whole = numbers.strides     ? numbers.strides->size() == numbers.sizes.size()
                        : numbers.dim_order ? numbers.dim_order->size() == numbers.sizes.size()
                                            : printout[Strides] && printout.clues.numpy;
  if (!is_whole) {
    return std::unexpected(
        UnclearPrintout{fmt::format("it gives the sizes {}, and no strides for them. In PyTorch, "
                                    "{} has the rest, and in NumPy {}",
                                    numbers.sizes, kPrintTensor, kPrintArray),
                        !(numbers.strides && printout.has_named_strides &&
                          (printout.clues.pytorch || printout.clues.numpy))});
  }
  // The text's own words win: --for may only ask for advice in another API.
  const auto own_api = api_of(printout, numbers);
  const auto api = own_api ? own_api : hints.api;
  const auto in_bytes = are_bytes(numbers, api);
  if (!in_bytes) {
    return std::unexpected(
        UnclearPrintout{fmt::format("the strides {} of the sizes {} may be bytes or elements: pass "
                                    "--for numpy for bytes, or --for pytorch for elements",
                                    numbers.strides.value_or(Dims{}), numbers.sizes),
                        !printout.has_named_strides});
  }
  pasted.read = words_for(numbers, *in_bytes);
  if (*in_bytes && !numbers.dtype) {
    numbers.dtype = guess_dtype(numbers);
    pasted.warnings.push_back(
        fmt::format("no dtype is given, so {} is assumed from the strides. A smaller one would "
                    "have gaps: pass --dtype",
                    *numbers.dtype));
  }
  SavedCase& saved = pasted.layout.emplace(case_of(numbers, *in_bytes));
  saved.spelling.api = api;
  return pasted;
} catch (const InputError& error) {
  return std::unexpected(UnclearPrintout{error.what(), !printout[Strides]});
}

}  // namespace layoutcheck
