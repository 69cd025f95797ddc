#pragma once

#include "fuzz/kinds/programs/script_checker.h"
#include "fuzz/operators/catalog.h"

namespace layoutcheck {

/// Whether fake tensors have anything to predict: the operator makes the tensors that it returns.
bool makes_its_results(const Operator& op);

/// The program that shows a wrong prediction.
std::string fake_reproducer(const OperatorCall& call, std::string_view summary);

/// Holds the sizes and strides that fake tensors predict to those that the real kernel gives.
class FakeChecker final : public ScriptChecker {
 public:
  using ScriptChecker::ScriptChecker;

  std::size_t batch_size() const override { return 1024 * python_->jobs(); }
  void shrink(const AnyCase& failing, const ShrinkJudge& judge) override;

 protected:
  std::optional<ProgramCase> prepare(CaseRun& case_run) override;
  void compare(const ScriptResult& result, CaseRun& case_run) override;
};

}  // namespace layoutcheck
