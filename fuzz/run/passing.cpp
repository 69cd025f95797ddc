#include "fuzz/run/passing.h"

#include <algorithm>
#include <bit>

#include "fuzz/exec/stop.h"
#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/catalog.h"
#include "fuzz/operators/layouts.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {
namespace {

TraitHash trait_of(std::string_view call, const auto&... parts) {
  Digester hash;
  hash.add(std::hash<std::string_view>{}(call));
  (hash.add(static_cast<std::uint64_t>(parts)), ...);
  return TraitHash{std::to_underlying(hash.digest())};
}

// `add(parts...)` takes each trait. The first part tells one sort of trait from another.
void for_each_trait(const Case& test, const Outcome& expected, const auto& add) {
  if (expected.verdict == Verdict::Reject) {
    return add('r', expected.reason.value_or(Reason{}), test.profile);
  }
  const Dims& sizes = expected.sizes ? *expected.sizes : test.sizes;
  const bool has_own_strides =
      !(test.then.empty() ? test.strides : test.then.back().strides).empty();
  const bool is_permuted =
      !std::ranges::is_sorted(expected.strides ? *expected.strides : test.strides, std::greater{});
  constexpr std::size_t kHighRank = 6;
  add('l', std::min(sizes.size(), kHighRank), is_permuted);
  add('s', has_own_strides, sizes.contains(0), sizes.contains(1));
  add('n', std::bit_width(static_cast<std::uint64_t>(rough_numel(sizes))) / 8);
  add('d', expected.dtype.value_or(test.dtype_or_default()), test.is_typed());
  add('p', test.profile);
}

// A known finding covers its whole operator, so such an operator gets many more cases: `add_fine`.
void for_each_trait(const OperatorCall& call, const auto& add, const auto& add_fine) {
  const std::size_t inputs = count_inputs(call);
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const CallTensor& tensor = call.tensors[i];
    const LayoutKind kind = kind_of(tensor);
    // One element is right in any layout.
    if (rough_numel(tensor.sizes) < 2) continue;
    if (i == 0) add('d', tensor.dtype);
    if (kind == LayoutKind::RowMajor) continue;
    const int role = i >= inputs ? 2 : i > 0 ? 1 : 0;
    add('k', kind, role);
    if (i == 0) add('e', kind, tensor.dtype);
    const bool is_whole = !tensor.sizes.contains(1);
    add_fine('w', kind, role, tensor.sizes.size(), is_whole);
    add_fine('d', kind, tensor.dtype, is_whole);
    add_fine('n', kind, std::bit_width(static_cast<std::uint64_t>(std::ranges::max(tensor.sizes))));
  }
  add('k', kind_of(call));
}

}  // namespace

bool has_worked(const CaseRun& case_run) {
  const Grade& grade = case_run.grade;
  return grade.checked && !grade.failure &&
         grade.call_status.value_or(CallStatus::Right) == CallStatus::Right;
}

void Witnesses::offer(const CaseRun& case_run, std::uint64_t index, std::vector<Witness>& picked) {
  if (!has_worked(case_run)) return;
  const OperatorCall* const call = case_run.call();
  const std::string_view name = call != nullptr ? call->name : case_run.tensor_case().last_call();
  const auto add = [&](const auto&... parts) {
    if (const TraitHash trait = trait_of(name, parts...); is_new(trait)) {
      picked.push_back({index, trait, {}});
    }
  };
  if (call == nullptr) return for_each_trait(case_run.tensor_case(), case_run.expected, add);
  for_each_trait(*call, add, [&](const auto&... parts) {
    if (const TraitHash trait = trait_of(name, 'f', parts...); is_new(trait)) {
      picked.push_back({index, trait, find_operator(name)->name()});
    }
  });
}

void PassingCases::append(const AnyCase& test) {
  SavedCase saved = to_saved_case(test);
  saved.passes = true;
  const std::string line = dump(saved);
  // A generated case may be one that no file can hold.
  if (parse_case(line)) text_.append(line).append("\n");
}

void PassingCases::keep(const CaseRun& case_run) {
  std::vector<Witness> unused;
  witnesses_.offer(case_run, 0, unused);
  append(case_run.test);
}

void PassingCases::add(const std::vector<Witness>& witnesses) {
  std::ranges::copy_if(witnesses, std::back_inserter(picked_),
                       [&](const Witness& witness) { return witnesses_.is_new(witness.trait); });
}

void PassingCases::save(const CaseSource& source, Checker& checker, const FindingBook& book) {
  std::set<std::string_view> with_findings;
  for (const Finding& finding : book.findings()) with_findings.insert(finding.way.call);
  std::set<std::uint64_t> indices;
  for (const Witness& witness : picked_) {
    if (witness.only_beside.empty() || with_findings.contains(witness.only_beside)) {
      indices.insert(witness.index);
    }
  }
  const Untimed untimed;
  checker.restart();
  std::vector<CaseRun> batch;
  for (const std::uint64_t index : indices) {
    if (was_interrupted()) return;
    source.make(index, batch.emplace_back().test);
    if (batch.size() < checker.batch_size() && index != *indices.rbegin()) continue;
    checker.check(batch);
    for (const CaseRun& case_run : batch) {
      if (has_worked(case_run)) append(case_run.test);
    }
    batch.clear();
  }
  if (!text_.empty() && !was_interrupted()) book.write(std::string(kPassingFile), text_);
}

}  // namespace layoutcheck
