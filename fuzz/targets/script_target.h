#pragma once

#include <span>
#include <string>
#include <vector>

#include "fuzz/targets/backend.h"
#include "layoutcheck/model/outcome.h"

namespace layoutcheck {

/// Python that gives a case to a backend and to eager PyTorch. A finding's reproducer has the very
/// lines that were run.
struct Script {
  struct Step {
    Stage stage;
    std::string code;
  };
  /// Two expressions, each of which gives a list of tensors.
  struct Comparison {
    std::string actual;
    std::string expected;
  };

  std::vector<Step> steps{};
  std::vector<Comparison> comparisons{};
  /// See `CaseRun`. If not, a program gets a new process, and PyTorch as it is.
  bool may_pack = false;
};

/// What came of a script.
struct ScriptResult {
  /// A tensor's elements, or with fake tensors only its layout.
  struct Tensor : CallResult {
    Dims strides{};
  };
  using Tensors = std::vector<Tensor>;
  struct Comparison {
    Tensors actual;
    Tensors expected;
    std::vector<Tensors> nudged;  ///< `expected` with rounding errors, if the two differ at all.
  };

  /// `Reject` is an exception. It is unset if a stop cut the script short.
  std::optional<Verdict> verdict{};
  Stage stage = Stage::Import;
  std::string message{};
  bool is_stride_assertion = false;
  std::vector<Comparison> comparisons{};  ///< Those that were made before any error.
};

/// The user's Python, with one backend. `start` and `run` may throw `CannotRun`.
class ScriptTarget {
 public:
  virtual ~ScriptTarget() = default;

  virtual Backend backend() const = 0;
  /// How many scripts it runs side by side.
  virtual std::size_t jobs() const = 0;
  /// Has Python load what `warm_up` needs, which takes seconds, and returns the versions.
  virtual const std::string& start(const Script& warm_up) = 0;
  /// Has the next script run in a new process.
  virtual void restart() = 0;
  /// Only after `start`.
  virtual std::vector<ScriptResult> run(std::span<const Script> scripts) = 0;
};

}  // namespace layoutcheck
