#include "fuzz/kinds/programs/shrink.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "fuzz/kinds/calls/tensor_shrinker.h"
#include "fuzz/kinds/programs/cause.h"
#include "fuzz/kinds/programs/edits.h"
#include "fuzz/kinds/programs/graph.h"
#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {
namespace {

// The total order: less is simpler.
auto program_complexity(const ProgramCase& program) {
  std::int64_t features = (program.backward ? 1 : 0) + (program.quantize ? 1 : 0);
  OperatorCall inputs;
  for (std::size_t call = 0; call < program.count_calls(); ++call) {
    for (const ProgramInput& input : program.inputs_of(call)) {
      features += (input.shares ? 1 : 0) + (input.role == InputRole::Argument ? 0 : 1);
      inputs.add(input.tensor);
    }
  }
  std::int64_t given = 0;
  for (const ProgramNode& node : program.nodes) {
    const Operator& op = operator_of(node);
    for (const auto& [parameter, argument] : std::views::zip(op.schema.args, node.args)) {
      given += argument.is_null() || argument == parameter.default_value ? 0 : 1;
    }
  }
  return std::tuple(program.nodes.size(), std::ranges::count(cause_of(program), '+'),
                    program.count_calls(), features, program.outputs.size(),
                    tensor_complexity(inputs), given, dump(program).size());
}

// A try costs a compile, so many are made at once, and no program is tried twice.
class ProgramShrinker final : public Shrinker<ProgramCase> {
 public:
  ProgramShrinker(ProgramCase failing, Target& aten, const ShrinkJudge& judge)
      : Shrinker(std::move(failing), judge), aten_(aten), judge_(judge) {
    const auto trace = trace_program(best_, aten_);
    must_be_tame_ = trace && is_tame(best_, *trace);
  }

 protected:
  // The passes that settle the cause come first, as shrinking ends at a known one.
  void run_passes() override {
    while (take_simplest(cutting_edits)) {
    }
    take_together(simplifying_edits(best_));
    take_simplest(substituting_edits);
    if (has_shrunk_) return;
    take_simplest(capping_edits);
    while (take_together(resizing_edits(best_))) {
    }
    // Smaller sizes seldom let a node go, and finding out would double the cost.
    if (std::exchange(has_shrunk_, false)) take_together(simplifying_edits(best_));
    has_shrunk_ = false;
  }

  // A part that the cause did not have could bring in another bug, which would then hide this one.
  bool is_simpler(const ProgramCase& program) const override {
    return has_cause(cause_of(best_), cause_of(program)) &&
           program_complexity(program) < program_complexity(best_);
  }

  bool repair(ProgramCase& program) override try {
    std::ranges::sort(program.outputs);
    program.outputs.erase(std::ranges::unique(program.outputs).begin(), program.outputs.end());
    if (program.second_call == program.inputs) program.second_call.clear();
    prune(program);
    if (program.nodes.empty()) return false;
    bind_arguments(program);
    const auto trace = trace_program(program, aten_);
    return trace && (!must_be_tame_ || is_tame(program, *trace));
  } catch (const InputError&) {
    return false;
  }

 private:
  struct Candidate {
    ProgramCase program;
    std::size_t edit;
  };

  // Those that are valid, simpler and not yet tried, simplest first.
  std::vector<Candidate> candidates_of(const ProgramEdits& edits) {
    std::vector<Candidate> candidates;
    for (std::size_t i = 0; i < edits.size(); ++i) {
      ProgramCase program = best_;
      edits[i](program);
      if (program != best_ && repair(program) && is_simpler(program) &&
          !passing_.contains(dump(program)) &&
          !std::ranges::contains(candidates, program, &Candidate::program)) {
        candidates.push_back({std::move(program), i});
      }
    }
    std::ranges::stable_sort(
        candidates, {}, [](const Candidate& each) { return program_complexity(each.program); });
    return candidates;
  }

  // Keeps the first that fails, and returns the edits of all that do.
  std::vector<std::size_t> offer_all(std::span<const Candidate> candidates) {
    if (candidates.empty() || !judge_.keep_going()) return {};
    std::vector<AnyCase> programs;
    std::ranges::transform(candidates, std::back_inserter(programs), &Candidate::program);
    const std::vector<bool> fails = judge_.which_fail(programs);
    std::vector<std::size_t> edits;
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      if (fails[i] && edits.empty()) best_ = candidates[i].program;
      fails[i] ? edits.push_back(candidates[i].edit) : void(passing_.insert(dump(programs[i])));
    }
    has_shrunk_ |= !edits.empty();
    return edits;
  }

  bool take_simplest(ProgramEdits (*edits_of)(const ProgramCase&, const ProgramTrace&)) {
    constexpr std::size_t kAtOnce = 6;
    const auto trace = trace_program(best_, aten_);
    if (!trace) return false;
    const std::vector<Candidate> candidates = candidates_of(edits_of(best_, *trace));
    for (std::span rest(candidates); !rest.empty();) {
      const auto some = rest.first(std::min(kAtOnce, rest.size()));
      if (!offer_all(some).empty()) return true;
      rest = rest.subspan(some.size());
    }
    return false;
  }

  // Tries each edit alone, and then ever more of those that worked.
  bool take_together(const ProgramEdits& edits) {
    const ProgramCase start = best_;
    const std::vector<std::size_t> working = offer_all(candidates_of(edits));
    ProgramEdits joined;
    for (std::size_t count = working.size(); count > 1; count = (count + 1) / 2) {
      joined.emplace_back([&, count](ProgramCase& program) {
        program = start;
        for (const std::size_t edit : std::span(working).first(count)) edits[edit](program);
      });
    }
    offer_all(candidates_of(joined));
    return !working.empty();
  }

  Target& aten_;
  const ShrinkJudge& judge_;
  bool must_be_tame_;  // A user's own program need not be.
  std::set<std::string> passing_;
};

}  // namespace

ProgramCase shrink_program(ProgramCase failing, Target& aten, const ShrinkJudge& judge) {
  return ProgramShrinker(std::move(failing), aten, judge).run();
}

}  // namespace layoutcheck
