#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "layoutcheck/model/any_case.h"

namespace layoutcheck {

template <class Test>
struct Judge {
  std::function<bool(const Test&)> still_fails;
  std::function<bool()> keep_going = [] { return true; };
  /// Runs many at once, which is faster for a slow kind. The first that fails must be kept.
  std::function<std::vector<bool>(std::span<const Test>)> which_fail = nullptr;
};
using ShrinkJudge = Judge<AnyCase>;

/// The one driver of shrinking. Each change that it keeps goes down one total order, so it ends.
template <class Test>
class Shrinker {
 public:
  template <class Judged>
  Shrinker(Test failing, const Judge<Judged>& judge)
      : best_(std::move(failing)), judge_{judge.still_fails, judge.keep_going} {}
  virtual ~Shrinker() = default;

  /// Gives a local minimum, or the simplest case so far once the judge says to stop.
  Test run() {
    do {
      has_shrunk_ = false;
      run_passes();
    } while (has_shrunk_ && judge_.keep_going());
    return best_;
  }

 protected:
  /// Each pass offers edits of `best_`.
  virtual void run_passes() = 0;
  virtual bool is_simpler(const Test& candidate) const = 0;
  /// Works out again what an edit has outdated. Returns false if the candidate is not valid.
  virtual bool repair(Test&) { return true; }

  /// Keeps a candidate that is simpler, valid, and still fails.
  bool offer(Test candidate) {
    if (!is_simpler(candidate) || !judge_.keep_going() || !repair(candidate) ||
        !is_simpler(candidate) || !judge_.still_fails(candidate)) {
      return false;
    }
    best_ = std::move(candidate);
    return has_shrunk_ = true;
  }
  virtual bool attempt(const std::function<void(Test&)>& edit) {
    Test candidate = best_;
    edit(candidate);
    return offer(std::move(candidate));
  }

  Test best_;
  bool has_shrunk_ = false;  ///< In this round of passes.

 private:
  Judge<Test> judge_;
};

}  // namespace layoutcheck
