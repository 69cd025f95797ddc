// Every reader of users' files and flags, on any bytes, and the explainer on what they read.

#include <fmt/format.h>

#include <cstdlib>
#include <sstream>
#include <vector>

#include "layoutcheck/explain/explanation.h"
#include "layoutcheck/explain/loader.h"
#include "layoutcheck/explain/memory_plan.h"
#include "layoutcheck/explain/model_input.h"
#include "layoutcheck/explain/xnnpack_orders.h"
#include "layoutcheck/formats/bundle_reader.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/pasted/pasted_reader.h"
#include "layoutcheck/formats/pt2_reader.h"
#include "layoutcheck/formats/ptd_reader.h"
#include "layoutcheck/formats/pte_reader.h"
#include "layoutcheck/formats/spellings.h"
#include "layoutcheck/formats/text_input.h"
#include "layoutcheck/formats/xnnpack_reader.h"

namespace layoutcheck {
namespace {

void read_cases(const std::string& text) {
  std::istringstream input(text);
  CaseReader reader(input, [](std::int64_t, std::string_view) {});
  while (const auto next = reader.next()) {
    if (!*next) continue;
    const SavedCase& saved = **next;
    const auto again = parse_case(dump(saved));
    if (!again || again->test != saved.test || again->expect != saved.expect ||
        again->name != saved.name) {
      fmt::print(stderr, "Assertion failure: case-changes-when-saved\n{}\n", dump(saved));
      std::abort();
    }
    const auto* const test = std::get_if<Case>(&saved.test);
    if (test == nullptr) continue;
    if (const auto anatomy = explain(*test).anatomy) map_memory(*test, *anatomy);
  }
}

void read_text(const std::string& text) try {
  std::istringstream source(text);
  TextInput decoded(*source.rdbuf());
  std::istream input(&decoded);
  std::ignore = starts_as_cases(decoded.first_line());
  const auto explain_layout = [](const Pasted& pasted) {
    const auto* const test = pasted.layout ? std::get_if<Case>(&pasted.layout->test) : nullptr;
    if (test != nullptr) explain(*test, {pasted.layout->spelling.api.value_or(Api::ExecuTorch)});
  };
  read_pasted(
      input, {}, explain_layout, [](const ReadError&) {}, [](std::int64_t, std::string_view) {});
} catch (const std::ios_base::failure&) {  // NOLINT(bugprone-empty-catch): it is damaged UTF-16.
}

void read_protocol_line(const std::string& text) {
  Outcome outcome;
  std::ignore = parse_request(text);
  std::ignore = parse_outcome(text, outcome);
}

void read_model(std::span<const std::uint8_t> bytes) {
  const auto model = parse_program(bytes);
  if (!model) return;
  for (const Program& method : *model) {
    if (loader_refusals(method, {}).empty()) {
      find_misplaced_views(method);
      for (const Instruction& call : method.instructions) {
        if (const auto graph = read_xnnpack_graph(method, call)) find_order_faults(*graph);
      }
    }
    for (const ModelTensor& tensor : method.tensors) {
      Layout row_major;
      const bool is_small =
          resolve_layout({tensor.sizes}, Profile::Portable32, checked_strides, row_major) &&
          row_major.numel < 100'000;
      if (is_small) fit_input(row_major, ScalarType::Float, tensor);
    }
  }
}

void read_bundle(std::span<const std::uint8_t> bytes) {
  const auto bundle = parse_bundle(bytes);
  // The copy is aligned.
  if (bundle) read_model(std::vector(bundle->program.begin(), bundle->program.end()));
}

void read_exported_graph(const std::string& text) {
  const std::array records{std::string(kGraphRecord)};
  std::ignore = parse_exported_program(records, "", text);
  const auto source = parse_exported_program(records, text, "");
  if (const auto flaw = source ? find_flaw(source->graph) : std::nullopt) {
    fmt::print(stderr, "Assertion failure: graph-has-a-flaw\n{}\n", *flaw);
    std::abort();
  }
}

void read_data(std::span<const std::uint8_t> bytes) {
  for (const DataEntry& entry : parse_data_file(bytes).value_or(DataFile{}).entries) {
    if (entry.tensor) find_length_fault(*entry.tensor, entry.bytes);
  }
}

template <class Parse>
void read_flag(const Parse& parse, const std::string& text) try {
  parse(text);
} catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer.
}

}  // namespace
}  // namespace layoutcheck

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data,
                                      std::size_t size) {  // NOLINT(readability-identifier-naming)
  using namespace layoutcheck;
  const std::string text(reinterpret_cast<const char*>(data), size);
  read_cases(text);
  read_text(text);
  read_protocol_line(text);
  read_model({data, size});
  read_bundle({data, size});
  read_exported_graph(text);
  read_data({data, size});
  read_flag(parse_list, text);
  read_flag(parse_dtype, text);
  read_flag(parse_device, text);
  return 0;
}
