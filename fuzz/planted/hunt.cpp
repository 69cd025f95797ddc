#include "fuzz/planted/hunt.h"

#include <fstream>

#include "fuzz/kinds/tensors/reference_checker.h"
#include "fuzz/run/campaign.h"
#include "fuzz/targets/core_target.h"
#include "layoutcheck/formats/case_reader.h"

namespace layoutcheck::planted {
namespace {

class FaultyTarget final : public CoreTarget {
 public:
  explicit FaultyTarget(const Bug& bug) : bug_(bug) {}

  bool is_outside() const override { return true; }

 protected:
  void answer_case(const Case& test, DataUse data, Outcome& outcome) override {
    if (can_leave_process(test, data)) return CoreTarget::answer_case(test, data, outcome);
    outcome.verdict = Verdict::Skipped;
  }

  void validate(const Case& test, Outcome& outcome) override {
    const Validate right = [&](const Case& asked) {
      Outcome answer;
      CoreTarget::validate(asked, answer);
      return answer;
    };
    outcome = bug_.validate != nullptr ? bug_.validate(test, right) : right(test);
  }

  Result<TensorPtr> make(const Case& test, const Context& context) override {
    const Make right = [&](const Case& asked) { return CoreTarget::make(asked, context); };
    return bug_.make != nullptr ? bug_.make(test, right) : right(test);
  }

  Result<TensorPtr> apply(const TensorPtr& tensor, const Step& step) override {
    const Apply right = [&](const TensorPtr& source, const Step& asked) {
      return CoreTarget::apply(source, asked);
    };
    return bug_.apply != nullptr ? bug_.apply(tensor, step, right) : right(tensor, step);
  }

 private:
  Bug bug_;
};

Dims uniform_list(Random& random, std::size_t length, std::int64_t most) {
  Dims values;
  while (values.size() < length) values.push_back(random.between(0, most));
  return values;
}

void draw_uniform_layout(Random& random, std::size_t rank, LayoutLists out) {
  out.sizes = uniform_list(random, rank, 8);
  out.dim_order = Dims::iota(random.percent(50) ? rank : 0);
  random.shuffle(out.dim_order);
  out.strides = uniform_list(random, random.percent(50) ? rank : 0, 64);
}

Step draw_uniform_step(Random& random, std::size_t rank) {
  Step step{.op = random.pick(kAll<StepOp>)};
  for_each_field(step, [&]<class Value>(CallField field, Value& value, const Value&) {
    if (!spec_of(step.op).required.has(field) && step.op != StepOp::Copy && random.percent(50)) {
      return;
    }
    if constexpr (std::same_as<Value, Dims>) {
      if (field == CallField::Sizes || field == CallField::Strides) {
        value = uniform_list(random, rank, field == CallField::Sizes ? 8 : 64);
      } else {
        random.shuffle(value = Dims::iota(rank));
      }
    } else if constexpr (std::same_as<Value, std::int64_t>) {
      value = random.between(-2, 8);
    } else if constexpr (std::same_as<Value, Device>) {
      if (random.percent(50)) value = {DeviceType::CUDA, static_cast<DeviceIndex>(random.below(2))};
    } else if constexpr (std::same_as<Value, bool>) {
      value = random.percent(50);
    } else {
      value = random.pick(kValueTypes);
    }
  });
  return step;
}

}  // namespace

std::optional<Catch> hunt(const Bug& bug, const CaseSource& source) {
  ReferenceChecker checker(std::make_shared<FaultyTarget>(bug));
  CaseRun case_run;
  for (std::uint64_t index = 0; index < source.size; ++index) {
    source.make(index, case_run.test);
    checker.check({&case_run, 1});
    if (!case_run.grade.failure) continue;
    FindingBook book(checker, std::nullopt);
    book.add({locate(checker, case_run), [&] { return case_run.test; }});
    return Catch{index + 1, book.findings().front().case_run.tensor_case()};
  }
  return std::nullopt;
}

std::vector<Finding> findings_of(const Bug& bug, const CaseSource& source,
                                 const std::filesystem::path& folder) {
  ReferenceChecker checker(std::make_shared<FaultyTarget>(bug));
  FindingBook book(checker, folder);
  Campaign campaign(checker, book);
  std::vector<PlacedCase> cases;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::ifstream file(entry.path());
    for (CaseReader reader(file); const auto saved = reader.next();) {
      cases.push_back({saved->value(), {entry.path()}});
    }
  }
  campaign.load_baseline(cases);
  campaign.run_here(source);
  return book.findings();
}

CaseSource uniform_cases(std::uint64_t seed, std::uint64_t size) {
  return {size, [seed](std::uint64_t index, AnyCase& any) {
            Case& test = hold<Case>(any);
            Random random(seed, index);
            test = {.profile = random.pick(kExecuTorchProfiles),
                    .op = random.pick(std::array{Op::Validate, Op::FromBlob, Op::View}),
                    .dtype = random.pick(kValueTypes),
                    .dynamism = random.pick(kAll<Dynamism>)};
            const std::size_t rank = random.below(6);
            draw_uniform_layout(random, rank, {test.sizes, test.dim_order, test.strides});
            if (random.percent(50)) test.buffer_bytes = random.between(0, 4096);
            if (test.op == Op::View) test.storage_offset = random.between(0, 8);
            const std::size_t steps = takes_steps(test.op) ? random.below(5) : 0;
            while (test.then.size() < steps) test.then.push_back(draw_uniform_step(random, rank));
          }};
}

}  // namespace layoutcheck::planted
