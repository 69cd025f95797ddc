#pragma once

#include "fuzz/kinds/tensors/tensor_checker.h"

namespace layoutcheck {

/// Holds a target to another one. Any verdict, step or field that both give has to be the same.
class PeerChecker final : public TensorChecker {
 public:
  PeerChecker(std::shared_ptr<Target> target, std::shared_ptr<Target> peer,
              std::int64_t max_bytes = kDefaultMaxBytes)
      : TensorChecker(std::move(target), max_bytes), peer_(std::move(peer)) {}

  bool is_outside() const override { return target_->is_outside() || peer_->is_outside(); }
  void restart() override {
    target_->restart();
    peer_->restart();
  }
  Trouble take_trouble(bool is_last) override {
    Trouble trouble = target_->take_trouble(is_last);
    trouble += peer_->take_trouble(is_last);
    return trouble;
  }

 protected:
  void run_and_grade(std::span<CaseRun> case_runs) override;
  bool proves_in_step() override {
    const bool target_is = target_->proves_in_step();
    return peer_->proves_in_step() && target_is;
  }

 private:
  Grade judge(CaseRun& case_run) const;

  std::shared_ptr<Target> peer_;
};

}  // namespace layoutcheck
