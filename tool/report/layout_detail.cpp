#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "tool/report/check_report.h"

namespace layoutcheck {
namespace {

// Each row starts blank, and its cells are then copied to their places.
void append_dim_table(std::string& text, const Case& test, const Explanation& explanation,
                      bool in_colour) {
  if (test.sizes.empty() || test.sizes.size() > 2 * kMaxRank) return;
  std::size_t width = 8;
  for (const Dims* const column : {&test.sizes, &test.strides, &explanation.dense_strides}) {
    for (const std::int64_t value : *column) {
      if (value < -999'999 || value > 999'999) {
        width = std::max(width, fmt::format_int(value).size());
      }
    }
  }
  constexpr std::size_t kDimWidth = 5;
  const auto start_row = [&] { text.append(kDimWidth + (3 * (width + 2)), ' '); };
  // Right-aligned. Column 0 is the dim's.
  const auto set_cell = [&](std::size_t column, std::string_view cell) {
    cell.copy(&text[text.size() - ((3 - column) * (width + 2)) - cell.size()], cell.size());
  };
  const auto set_number = [&](std::size_t column, std::int64_t number) {
    const fmt::format_int digits(number);
    set_cell(column, {digits.data(), digits.size()});
  };
  const auto set_entry = [&](std::size_t column, const Dims& values, std::size_t dim) {
    dim < values.size() ? set_number(column, values[dim]) : set_cell(column, "-");
  };
  start_row();
  set_cell(0, "dim");
  set_cell(1, "size");
  set_cell(2, "stride");
  set_cell(3, test.keeps_strides() ? "dense" : "expected");
  text += '\n';
  for (std::int64_t dim = 0; dim < std::ssize(test.sizes); ++dim) {
    const std::size_t start = text.size();
    start_row();
    set_number(0, dim);
    set_entry(1, test.sizes, dim);
    set_entry(2, test.strides, dim);
    if (test.sizes[dim] == 1 && !test.strides.empty()) {
      set_cell(3, "any");
    } else {
      set_entry(3, explanation.dense_strides, dim);
    }
    if (explanation.faulty_dim == dim) {
      text += "  <- here";
      if (in_colour) text = text.substr(0, start) + paint(Tone::Bad, text.substr(start));
    }
    text += '\n';
  }
}

std::string drawn_map(const MemoryMap& map) {
  std::vector<std::string> cells;
  std::size_t width = 1;
  for (const std::vector<Dims>& elements : map.positions) {
    std::string cell = elements.empty() ? "." : "";
    for (std::size_t i = 0; i < std::min<std::size_t>(elements.size(), 3); ++i) {
      cell += fmt::format("[{}]", fmt::join(elements[i], ","));
    }
    if (elements.size() > 3) cell += fmt::format("+{}", elements.size() - 3);
    width = std::max(width, cell.size());
    cells.push_back(cell);
  }
  const std::size_t per_row = std::clamp<std::size_t>(std::bit_floor(80 / (width + 1)), 1, 8);
  std::string drawing = "the elements at each position in memory (. is unused)";
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (i % per_row == 0) {
      drawing += fmt::format("\n{:>4}:", map.first_position + static_cast<std::int64_t>(i));
    }
    const bool ends_row = (i + 1) % per_row == 0 || i + 1 == cells.size();
    drawing += fmt::format(" {:<{}}", cells[i], ends_row ? 1 : width);
  }
  return drawing;
}

std::string what_pytorch_does(const Case& test, const Outcome& pytorch) {
  if (!pytorch.strides) {
    return pytorch.step > 0 ? fmt::format("refuses step {}", pytorch.step.value_or(0)) : "refuses";
  }
  const std::int64_t offset = pytorch.storage_offset.value_or(0);
  return fmt::format("accepts, with {}strides {}{}",
                     test.then.empty() ? "" : fmt::format("sizes {} and ", pytorch.sizes.value()),
                     *pytorch.strides, offset == 0 ? "" : fmt::format(" at offset {}", offset));
}

std::string_view meaning_of(Hazard hazard) {
  constexpr auto kMeanings =
      word_list("a tensor is made although a dense stride does not fit",
                "only the stride of a size-1 dim overflows, so another dim order passes",
                "the strides would pass with a dim order",
                "the order differs from one that kernels take only in where size-1 dims stand");
  return kMeanings[index_of(hazard)];
}

}  // namespace

std::string layout_detail(const CheckResult& result, bool with_map, bool in_colour) {
  std::string text;
  text.reserve(1024);
  const auto add = [&](std::string_view label, std::string_view value) {
    append_detail_row(text, label, value);
  };
  if (!result.is_explained) {
    if (!result.faults.empty()) add("cause", result.faults[0]);
    return text;
  }
  const Case& test = result.case_run.tensor_case();
  const Explanation& explanation = result.explanation;
  const auto& anatomy = explanation.anatomy;
  if (!result.read.empty()) add("read", result.read);
  if (!result.is_misaligned) append_dim_table(text, test, explanation, in_colour);
  if (anatomy) add("layout", fmt::format("{}", fmt::join(anatomy->traits, ", ")));
  if (anatomy && anatomy->span_bytes) {
    add("bytes",
        fmt::format(
            "{} needed as {}{}", with_commas(*anatomy->span_bytes), test.dtype_or_default(),
            test.buffer_bytes ? fmt::format(", {} held", with_commas(*test.buffer_bytes)) : ""));
  }
  const Outcome& actual = result.case_run.actual;
  if (!test.then.empty() && actual.sizes && actual.strides) {
    add("steps",
        fmt::format("turn that into sizes {} and strides {}", *actual.sizes, *actual.strides));
  }
  if (result.executorch) {
    add("validator", explanation.validator);
    add("ExecuTorch", result.executorch->sentence);
  }
  add("PyTorch", what_pytorch_does(test, result.pytorch));
  if (const auto hazard = result.case_run.grade.hazard) {
    add("hazard", fmt::format("{}: {}", *hazard, meaning_of(*hazard)));
  }
  if (!explanation.cause.empty()) add("cause", explanation.cause);
  for (const std::string& fault : result.faults) add("cause", fault);
  if (result.fit) {
    for (const std::string& problem : result.fit->problems) add("model", problem);
    for (const std::string& doubt : result.fit->doubts) add("warning", doubt);
  }
  for (const std::string& warning : explanation.warnings) add("warning", warning);
  for (const Fix& fix : explanation.fixes) {
    add("fix", fix.advice + (fix.copies ? " (copies)" : " (no copy)"));
  }
  if (with_map) {
    const auto map = anatomy ? map_memory(test, *anatomy) : std::nullopt;
    add("map", map ? drawn_map(*map)
                   : fmt::format("only a tensor with elements, within {} positions, is drawn",
                                 MemoryMap::kMostPositions));
  }
  return text;
}

}  // namespace layoutcheck
