#include "fuzz/exec/python_target.h"

#include "fuzz/compare/outputs.h"
#include "fuzz/exec/child_process.h"
#include "fuzz/exec/stop.h"
#include "fuzz/exec/tensor_files.h"
#include "fuzz/targets/target.h"
#include "layoutcheck/formats/json_reader.h"
#include "layoutcheck/formats/words.h"
#include "layoutcheck/tensor/values.h"

namespace layoutcheck {
namespace {

constexpr std::chrono::minutes kCompileAllowance{5};

Json script_json(const Script& script) {
  const auto step_json = [](const Script::Step& step) {
    return Json::array({step.stage, step.code});
  };
  const auto comparison_json = [](const Script::Comparison& comparison) {
    return Json::array({comparison.actual, comparison.expected});
  };
  return {{"steps", json_list(script.steps, step_json)},
          {"comparisons", json_list(script.comparisons, comparison_json)},
          {"may_pack", script.may_pack}};
}

ScriptResult::Tensors tensors_in(const Json& list) {
  ScriptResult::Tensors tensors;
  for (const Json& entry : list) {
    ScriptResult::Tensor& tensor = tensors.emplace_back();
    if (entry.contains("strides")) {
      read_json(entry.at("sizes"), tensor.sizes);
      read_json(entry.at("strides"), tensor.strides);
    } else {
      read_json(entry, static_cast<CallResult&>(tensor));
    }
  }
  return tensors;
}

ScriptResult result_in(const Json& answer) {
  ScriptResult result{.verdict = from_name<Verdict>(json_text(answer.at("verdict"))),
                      .message = answer.value("message", ""),
                      .is_stride_assertion = answer.value("is_stride_assertion", false)};
  read_json(answer.at("stage"), result.stage);
  for (const Json& entry : answer.value("comparisons", Json::array())) {
    result.comparisons.push_back(
        {tensors_in(entry.at("actual")), tensors_in(entry.at("expected")), {}});
    std::ranges::transform(entry.at("nudged"), std::back_inserter(result.comparisons.back().nudged),
                           tensors_in);
  }
  return result;
}

class PythonTarget final : public ScriptTarget {
 public:
  PythonTarget(PythonSettings settings, Backend backend, std::size_t jobs,
               std::chrono::microseconds timeout)
      : settings_(std::move(settings)), backend_(backend), jobs_(jobs), timeout_(timeout) {}

  Backend backend() const override { return backend_; }
  std::size_t jobs() const override { return jobs_; }

  const std::string& start(const Script& warm_up) override {
    if (child_) return version_;
    if (!scratch_) scratch_.emplace();
    child_ = std::make_unique<ChildProcess>(
        ChildCommand{fmt::format("exec {} -B {} {}", shell_word(settings_.python),
                                 shell_word((settings_.adapters / "server.py").string()),
                                 shell_word(scratch_->path().string()))});
    const auto allowance = backend_ == Backend::Fake ? kStartUpAllowance : kCompileAllowance;
    const Json request{{"backend", backend_},
                       {"jobs", jobs_},
                       {"seconds", std::chrono::duration<double>(timeout_ + allowance).count()},
                       {"modules", settings_.modules},
                       {"noise", rounding_errors(0)},
                       {"warm_up", script_json(warm_up)}};
    const Untimed untimed;
    exchange(request, 1, false, [&](const Json& answer) { version_ = answer.at("version"); });
    return version_;
  }

  void restart() override { restarts_ = true; }

  std::vector<ScriptResult> run(std::span<const Script> scripts) override {
    std::vector<ScriptResult> results(scripts.size());
    if (!child_ || scripts.empty()) return results;
    const Json request{{"restart", std::exchange(restarts_, false)},
                       {"scripts", json_list(scripts, script_json)}};
    exchange(request, scripts.size(), scripts[0].may_pack,
             [&](const Json& answer) { results.at(answer.at("index")) = result_in(answer); });
    return results;
  }

 private:
  [[noreturn]] void give_up(const std::string& cause, std::string_view remedy) {
    child_.reset();
    throw CannotRun(
        fmt::format("--target {} cannot run: {}. To mend that, {}", backend_, cause, remedy));
  }

  [[noreturn]] void give_up_on_exit() {
    const std::string how = child_->finish();
    give_up(fmt::format("{} {}: {}", settings_.python, how, child_->last_error_line()),
            child_->was_killed() ? "run it again with more free memory" : kNamePython);
  }

  // `ends_with_run` says that the answers are of no use once a stop is requested.
  void exchange(const Json& request, std::size_t answers, bool ends_with_run,
                const std::function<void(const Json&)>& take) {
    // Python may print as it starts, before the adapter can set that aside.
    constexpr std::string_view kMark = "answer ";
    const std::string text = dump(request) + '\n';
    for (std::string_view unsent = text; answers > 0;) {
      if (must_end() || (ends_with_run && stop_requested())) return child_.reset();
      if (child_->has_finished()) give_up_on_exit();
      child_->pump(unsent);
      std::string& output = child_->output();
      std::size_t start = 0;
      for (std::size_t end = 0; (end = output.find('\n', start)) != std::string::npos;
           start = end + 1) {
        const std::string_view line = std::string_view(output).substr(start, end - start);
        if (!line.starts_with(kMark)) continue;
        const Json answer = parse_json(line.substr(kMark.size()));
        if (answer.contains("remedy")) {
          give_up(answer.at("message"), json_text(answer.at("remedy")));
        }
        take(answer);
        --answers;
      }
      output.erase(0, start);
    }
  }

  PythonSettings settings_;
  Backend backend_;
  std::size_t jobs_;
  std::chrono::microseconds timeout_;
  std::optional<ScratchFolder> scratch_;  // For the compiler's files.
  std::unique_ptr<ChildProcess> child_;
  std::string version_;
  bool restarts_ = false;
};

}  // namespace

Json rounding_errors(int seed) {
  Json shares = Json::object();
  for (const ScalarType dtype : kValueTypes) {
    if (is_floating(dtype)) shares[name_of(dtype)] = nudge_for(epsilon_of(dtype));
  }
  return {{"seed", seed},
          {"shares", shares},
          {"static_steps", kStaticNudge},
          {"dynamic_steps", kDynamicNudge}};
}

std::shared_ptr<ScriptTarget> make_python_target(PythonSettings settings, Backend backend,
                                                 std::size_t jobs,
                                                 std::chrono::microseconds timeout) {
  return std::make_shared<PythonTarget>(std::move(settings), backend, jobs, timeout);
}

}  // namespace layoutcheck
