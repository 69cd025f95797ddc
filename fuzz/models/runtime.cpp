#include "fuzz/models/runtime.h"

#include <fmt/format.h>

#include <atomic>
#include <future>

#include "fuzz/adapters/libtorch/target.h"
#include "fuzz/exec/process_target.h"
#include "fuzz/exec/stop.h"
#include "fuzz/kinds/calls/call_checker.h"
#include "fuzz/operators/probes.h"
#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/formats/json.h"

namespace layoutcheck {

using namespace std::chrono_literals;

Runtime::Runtime(std::string command, std::chrono::microseconds time, std::size_t jobs)
    : command_(std::move(command)), time_(time), jobs_(jobs), aten_(make_libtorch_target(time)) {
  const Outcome description = ProcessTarget(ChildCommand{command_}, 15s).describe();
  if (description.operator_list.empty()) {
    throw CannotRun(
        fmt::format("the adapter {} lists no kernels: {}", quote(command_), description.message));
  }
  version_ = description.target_version.value_or("ExecuTorch");
  kernels_.insert(description.operator_list.begin(), description.operator_list.end());
}

OperatorCall Runtime::within_limit(const OperatorCall& call) const {
  constexpr std::int64_t kQuickElements = kMaxCallElements / 16;
  OperatorCall bound = call;
  if (count_elements(call) > kMaxCallElements) {
    bound = smaller_call(*find_operator(call.name), call, kQuickElements, *aten_).value_or(call);
  }
  bind_arguments(bound);
  return bound;
}

void Runtime::check_calls(std::span<const OperatorCall> calls, const ProgressSink& on_progress,
                          const std::function<void(std::size_t, const CaseRun&)>& take) const {
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> done = 0;
  // Each thread mostly waits for an adapter of its own.
  const auto work = [&](const std::shared_ptr<Target>& aten) {
    CallChecker checker(std::make_shared<ProcessTarget>(ChildCommand{command_}, time_), aten, aten);
    for (std::size_t i = next++; i < calls.size() && !stop_requested(); i = next++, ++done) {
      const CaseRun case_run = checker.check_one(calls[i]);
      take(i, case_run);
      // A wrong kernel may have damaged the adapter's memory.
      if (case_run.grade.failure) checker.restart();
    }
  };
  // PyTorch's processes are forks of this one, so they start before any thread can hold a lock.
  std::vector<std::shared_ptr<Target>> atens;
  while (atens.size() < std::min(jobs_, calls.size())) {
    atens.emplace_back(atens.empty() ? aten_ : make_libtorch_target(time_))->describe();
  }
  std::vector<std::future<void>> workers;
  workers.reserve(atens.size());
  for (const auto& aten : atens) workers.push_back(std::async(std::launch::async, work, aten));
  for (std::future<void>& worker : workers) {
    while (worker.wait_for(100ms) == std::future_status::timeout) {
      on_progress("calls", done, calls.size());
    }
    worker.get();
  }
}

MethodProgress Runtime::run(const MethodRequest& request, std::size_t steps,
                            const ProgressSink& on_progress) const {
  auto deadline = std::chrono::steady_clock::now() + time_;
  ChildProcess child({command_ + " --run-method"});
  const std::string request_line = dump(request) + '\n';
  std::string_view unsent = request_line;
  MethodProgress progress;
  while (!child.has_finished()) {
    if (stop_requested() || std::chrono::steady_clock::now() > deadline) {
      return {RunState::Lacking, progress.step,
              fmt::format("it did not end in the {:g}s of --run-time",
                          std::chrono::duration<double>(time_).count()),
              std::string(kRaiseRunTime)};
    }
    child.pump(unsent);
    if (unsent.empty()) child.close_input();
    std::string& output = child.output();
    std::size_t start = 0;
    for (std::size_t end = 0; (end = output.find('\n', start)) != std::string::npos;
         start = end + 1) {
      // A kernel may print too.
      const std::string_view line = std::string_view(output).substr(start, end - start);
      if (const std::size_t ours = line.find(R"({"state":)"); ours != std::string_view::npos) {
        std::vector<MethodOutputs> calls = std::move(progress.calls);
        progress = parse_method_progress(line.substr(ours));
        if (!progress.calls.empty()) deadline = std::chrono::steady_clock::now() + time_;
        calls.insert(calls.end(), progress.calls.begin(), progress.calls.end());
        progress.calls = std::move(calls);
      }
    }
    output.erase(0, start);
    on_progress("whole run", std::min<std::size_t>(progress.step.value_or(0), steps), steps);
  }
  if (progress.state > RunState::Running) return progress;
  const std::string how = child.finish();
  // An adapter that exits by itself, or is killed from outside, says nothing of the method.
  return {child.has_crashed() ? RunState::Crashed : RunState::Lacking, progress.step,
          fmt::format("the runtime {}{}{}", how, child.error_tail().empty() ? "" : ": ",
                      child.error_tail()),
          child.was_killed() ? "run it again with more free memory"
                             : "build the adapter again with `layoutcheck build-adapter`",
          std::move(progress.calls)};
}

}  // namespace layoutcheck
