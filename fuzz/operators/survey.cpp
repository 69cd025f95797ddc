#include "fuzz/operators/survey.h"

#include <algorithm>
#include <ranges>

#include "fuzz/operators/layouts.h"
#include "fuzz/operators/random_layouts.h"
#include "fuzz/operators/valid_calls.h"

namespace layoutcheck {
namespace {

// A kernel may refuse a call for its other arguments, so one refusal says little.
constexpr int kEnoughRefusals = 2;
constexpr int kMostRefusals = 4;

std::uint64_t dtypes_key(const OperatorCall& call) {
  Digester key;
  std::uint64_t dtypes = 0;
  for (const CallTensor& tensor : std::span(call.tensors).first(count_inputs(call))) {
    if (dtypes == 0) key.add(index_of(tensor.dtype));
    dtypes |= std::uint64_t{1} << index_of(tensor.dtype);
  }
  key.add(dtypes);
  return std::to_underlying(key.digest());
}

constexpr std::uint64_t kRoleBits = 6;

// The kind of layout, and for the first input, the others and the outputs, whether any has it and
// whether any is row-major.
std::uint64_t layouts_key(const OperatorCall& call) {
  std::uint64_t key = index_of(layout_kind(call)) << kRoleBits;
  for (std::size_t i = 0, inputs = count_inputs(call); i < call.tensors.size(); ++i) {
    const std::size_t role = i >= inputs ? 2 : std::min<std::size_t>(i, 1);
    const bool is_plain = layout_kind(call.tensors[i]) == LayoutKind::RowMajor;
    key |= (is_plain ? 1U : 2U) << (2 * role);
  }
  return key;
}

}  // namespace

bool Survey::is_open(const Key& key) const {
  const auto found = answers_.find(key);
  return found == answers_.end() ||
         (!found->second.has_accepted && found->second.refusals < kMostRefusals);
}

bool Survey::was_refused(const Key& key, int times) const {
  const auto found = answers_.find(key);
  return found != answers_.end() && !found->second.has_accepted && found->second.refusals >= times;
}

Verdict Survey::ask(Target& target, std::span<const std::pair<Key, OperatorCall>> questions) {
  std::vector<Outcome> outcomes(questions.size());
  std::vector<Job> jobs;
  for (const auto& [key, call] : questions) jobs.push_back(call_job(call, outcomes[jobs.size()]));
  target.run(jobs);
  Verdict worst = Verdict::Accept;
  for (std::size_t i = 0; i < questions.size(); ++i) {
    // With no verdict, the run is stopping.
    const Verdict verdict = outcomes[i].verdict.value_or(Verdict::Hang);
    Answers& answers = answers_[questions[i].first];
    if (verdict == Verdict::Reject || verdict == Verdict::Unsupported) {
      ++answers.refusals;
    } else {
      answers.has_accepted = true;  // A crash is worth as much as a result.
    }
    worst = std::max(worst, verdict);
  }
  return worst;
}

Verdict Survey::ask_of_layouts(Random& random, const Operator& op, const OperatorCall& control,
                               Target& target) {
  constexpr int kDraws = 16;
  std::vector<std::pair<Key, OperatorCall>> questions;
  for (int draw = 0; draw < kDraws; ++draw) {
    OperatorCall call = control;
    draw_nth_layouts(random, draw, call);
    match_dim_order_argument(op, call);
    const Key key{&op, layouts_key(call)};
    const auto is_asked = [&](const auto& question) { return question.first == key; };
    if (is_open(key) && !is_row_major(call) && std::ranges::none_of(questions, is_asked)) {
      questions.emplace_back(key, std::move(call));
    }
  }
  return ask(target, questions);
}

Survey::Survey(std::uint64_t seed, std::span<const Operator* const> operators, Profile profile,
               Target& target, Target& aten) {
  constexpr int kDraws = 48;
  constexpr int kLaidOutCalls = 8;
  for (const Operator* const op : operators) {
    Random random(seed, op->digest());
    Verdict worst = Verdict::Accept;
    // The run itself will meet a fault, and report it. Here each would only cost time.
    for (int draw = 0, laid_out = 0; draw < kDraws && worst < Verdict::Crash; ++draw) {
      OperatorCall call = draw_small_call(random, *op, profile);
      const Key key{op, dtypes_key(call)};
      const bool is_wanted = is_open(key) || (laid_out < kLaidOutCalls && !was_refused(key, 1));
      if (!is_wanted || !is_valid(*op, call, aten)) continue;
      worst = ask(target, std::array{std::pair(key, call)});
      if (worst != Verdict::Accept || laid_out == kLaidOutCalls) continue;
      ++laid_out;
      worst = ask_of_layouts(random, *op, call, target);
    }
    if (worst > Verdict::Crash) return;
  }
}

bool Survey::refuses_dtypes(const Operator& op, const OperatorCall& call) const {
  // Every kernel takes the commonest dtype, if it takes any.
  return !call.tensors.empty() && call.tensors[0].dtype != ScalarType::Float &&
         was_refused({&op, dtypes_key(call)}, kEnoughRefusals);
}

Survey::Answers Survey::answers_to(const Operator& op, LayoutKind kind) const {
  const std::ranges::subrange alike(answers_.lower_bound({&op, index_of(kind) << kRoleBits}),
                                    answers_.lower_bound({&op, (index_of(kind) + 1) << kRoleBits}));
  Answers all;
  for (const Answers& answers : alike | std::views::values) {
    all.has_accepted |= answers.has_accepted;
    all.refusals += answers.refusals;
  }
  return all;
}

bool Survey::refuses_layouts(const Operator& op, const OperatorCall& call) const {
  if (answers_.empty()) return false;
  const std::uint64_t key = layouts_key(call);
  if (was_refused({&op, key}, kEnoughRefusals)) return true;
  // Roles that were seldom or never tried share the fate of the others with that kind of layout.
  const Answers all = answers_to(op, static_cast<LayoutKind>(key >> kRoleBits));
  return !all.has_accepted && all.refusals >= kMostRefusals;
}

bool Survey::takes_only_channels_last(const Operator& op) const {
  const Answers permuted = answers_to(op, LayoutKind::Permuted);
  return permuted.refusals >= kMostRefusals && !permuted.has_accepted &&
         answers_to(op, LayoutKind::ChannelsLast).has_accepted;
}

}  // namespace layoutcheck
