#include "fuzz/run/passing.h"

#include <algorithm>

#include "fuzz/exec/stop.h"
#include "fuzz/run/loop.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {

bool has_worked(const CaseRun& case_run) {
  const Grade& grade = case_run.grade;
  return grade.checked && !grade.failure &&
         grade.call_status.value_or(CallStatus::Right) == CallStatus::Right;
}

void Witnesses::offer(const CaseRun& case_run, std::uint64_t index, std::vector<Witness>& picked) {
  if (!has_worked(case_run)) return;
  const Kind& kind = kind_of(case_run.test);
  const std::string_view call = kind.last_call(case_run.test);
  kind.list_traits(case_run, [&](bool is_fine, std::initializer_list<std::size_t> parts) {
    Digester hash;
    hash.add(std::hash<std::string_view>{}(call));
    for (const std::size_t part : parts) hash.add(part);
    if (is_new(hash.digest())) picked.push_back({index, hash.digest(), is_fine ? call : ""});
  });
}

void PassingCases::append(const AnyCase& test) {
  const std::string line = dump(SavedCase{.test = test, .passes = true});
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
  std::vector<std::uint64_t> indices;
  for (const Witness& witness : picked_) {
    if (witness.only_beside.empty() || with_findings.contains(witness.only_beside)) {
      if (indices.empty() || indices.back() != witness.index) indices.push_back(witness.index);
    }
  }
  const Untimed untimed;
  checker.restart();
  Loop(checker, was_interrupted)
      .run(
          0, indices.size(),
          [&](std::size_t i, CaseRun& case_run) {
            source.make(indices[i], case_run.test);
            case_run.may_pack = true;
          },
          [&](std::size_t, const CaseRun& case_run) {
            if (has_worked(case_run)) append(case_run.test);
            return true;
          });
  if (!text_.empty() && !was_interrupted()) book.write(std::string(kPassingFile), text_);
}

}  // namespace layoutcheck
