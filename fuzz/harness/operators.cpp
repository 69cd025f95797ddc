// The loop of `layoutcheck fuzz --ops call`, with libFuzzer as the source of calls. An input is one
// call as JSON. The kernels run in another process, so the feedback is the support table: an input
// is kept if it fills a new cell.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "fuzz/adapters/libtorch/target.h"
#include "fuzz/exec/process_target.h"
#include "fuzz/kinds/calls/call_checker.h"
#include "fuzz/operators/call_generator.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/operators/random_layouts.h"
#include "fuzz/run/baseline.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

constexpr std::chrono::seconds kTimeout(5);

// libFuzzer reads this section as it does its own coverage counters.
[[gnu::used, gnu::section("__libfuzzer_extra_counters")]] std::array<std::uint8_t, 1 << 16> cells;

std::string setting(const char* name, const char* fallback) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

struct Harness {
  std::string command = setting("LAYOUTCHECK_TARGET", "libtorch");
  bool is_aten = command == "libtorch";
  Profile profile = is_aten ? Profile::PyTorch : Profile::Portable;
  std::shared_ptr<Target> aten = make_libtorch_target(kTimeout);
  std::shared_ptr<Target> target =
      is_aten ? aten : std::make_shared<ProcessTarget>(ChildCommand{command}, kTimeout);
  CallChecker checker{target, is_aten ? nullptr : aten, aten};
  FindingBook book{checker, std::nullopt};
  std::vector<const Operator*> operators;

  Harness() {
    if (const std::string known = setting("LAYOUTCHECK_KNOWN", ""); !known.empty()) load(known);
    const std::string glob = setting("LAYOUTCHECK_OPERATORS", "*");
    for (const std::string& name : target->describe().operator_list) {
      const Operator* const op = find_operator(name);
      if (op != nullptr && op->exclusion.empty() && matches_glob(name, glob)) {
        operators.push_back(op);
      }
    }
    if (operators.empty()) throw CannotRun("the target has no operator that matches " + glob);
  }

  void load(const std::filesystem::path& folder) {
    std::vector<PlacedCase> findings;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      std::ifstream file(entry.path());
      auto saved = entry.path().extension() == ".json" ? CaseReader(file).next() : std::nullopt;
      if (!saved || !*saved || !std::holds_alternative<OperatorCall>((*saved)->test)) continue;
      bind_arguments(std::get<OperatorCall>((*saved)->test));
      findings.push_back({std::move(**saved), {entry.path()}});
    }
    PassingCases unused;
    load_baseline(findings, checker, book, unused);
  }

  std::optional<OperatorCall> decode(const std::uint8_t* data, std::size_t size) const try {
    SavedCase saved = parse_case({reinterpret_cast<const char*>(data), size}).value_or(SavedCase{});
    auto* const call = std::get_if<OperatorCall>(&saved.test);
    if (call == nullptr || call->profile != profile ||
        !std::ranges::contains(operators, find_operator(call->name))) {
      return std::nullopt;
    }
    bind_arguments(*call);
    return *call;
  } catch (const InputError&) {
    return std::nullopt;
  }
};

Harness& harness() {
  static Harness only;
  return only;
}

}  // namespace
}  // namespace layoutcheck

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace layoutcheck;
  Harness& state = harness();
  const auto call = state.decode(data, size);
  if (!call) return -1;
  const CaseRun case_run = state.checker.check_one(*call);
  const std::string cell =
      fmt::format("{} {} {}", call->name, layout_kind(*call), case_run.grade.call_status.value());
  cells[std::hash<std::string>{}(cell) % cells.size()] = 1;
  if (!case_run.grade.failure) return 0;
  const Way way = way_of(*case_run.grade.failure, *call);
  if (state.book.is_known(way)) return 0;
  const std::string signature = signature_of(way, *call);
  fmt::print(stderr, "Assertion failure: {}\n{}\n", signature, dump(*call));
  std::abort();
}

// Gives a call other layouts, or draws a new one.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t max_size, unsigned int seed) {
  using namespace layoutcheck;
  Harness& state = harness();
  Random random(seed, 0);
  auto call = state.decode(data, size);
  if (call && random.percent(80)) {
    const Operator& op = *find_operator(call->name);
    call = control_of(op, *call);
    draw_layouts(random, *call, LayoutSet::All);
    match_dim_order_argument(op, *call);
  } else {
    const CallPlan plan{seed, {random.pick(state.operators)}, state.profile};
    CallGenerator(plan, state.aten).make(random.below(plan.group_size()), call.emplace());
  }
  const std::string text = dump(*call);
  if (text.size() > max_size) return size;
  std::ranges::copy(text, data);
  return text.size();
}
// NOLINTEND(readability-identifier-naming)
