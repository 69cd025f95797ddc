#include "tool/commands/commands.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <iostream>
#include <random>

#include "fuzz/adapters/libtorch/target.h"
#include "fuzz/exec/server.h"
#include "fuzz/kinds/programs/generator.h"
#include "fuzz/kinds/tensors/round_trip_checker.h"
#include "fuzz/operators/call_generator.h"
#include "layoutcheck/device/cuda_device.h"
#include "layoutcheck/device/simulated_device.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/input_error.h"
#include "reference/library.h"
#include "tool/commands/run.h"

namespace layoutcheck {
namespace {

constexpr std::uint64_t kCasesPerProfile = 150'000;
constexpr std::uint64_t kTurnsPerOperator = 128;
constexpr std::uint64_t kPrograms = 500;
constexpr std::uint64_t kRoundTrips = 10'000;
constexpr std::uint64_t kNoEnd = std::uint64_t{1} << 56U;

std::uint64_t seed_of(const Options& options) {
  return options.seed ? *options.seed : std::random_device{}();
}

// Naming only steps means every op that takes them, and naming only ops means no steps.
Vocabulary vocabulary_of(const Options& options, Vocabulary all = {}) {
  if (!options.profiles.empty()) all.profiles = options.profiles;
  if (is_aoti(options.target)) {  // It would decline the rest.
    all.ops = {Op::FromBlob, Op::Empty, Op::View};
    all.steps = {StepOp::Clone, StepOp::Copy, StepOp::AsStrided, StepOp::CloneStrided};
    all.casts = false;
    for (const StepOp step : options.steps) {
      if (!std::ranges::contains(all.steps, step)) {
        throw InputError(fmt::format("--ops: the aoti_torch interface has no {} step", step));
      }
    }
  }
  if (options.ops.empty() && options.steps.empty()) return all;
  all.steps = options.steps;
  if (options.ops.empty()) {
    std::erase_if(all.ops, [](Op op) { return !takes_steps(op); });
  } else {
    all.ops = options.ops;
  }
  return all;
}

std::uint64_t case_count(const Options& options, std::uint64_t by_default) {
  return options.cases.value_or(options.time ? kNoEnd : by_default);
}

// `choice` is set if there are operator calls among them.
CaseSource fuzz_cases(const Options& options, std::uint64_t seed,
                      std::optional<OperatorChoice>& choice) {
  if (options.programs) {
    const ProgramGenerator generator(seed, choose_program_operators(options),
                                     options.backend.value_or(Backend::ExecuTorch),
                                     make_libtorch_target(options.timeout));
    const auto make = [generator](std::uint64_t index, AnyCase& test) {
      test = generator.make(index);
    };
    return shard_of({case_count(options, kPrograms), make}, options.shard);
  }
  const Vocabulary vocabulary = vocabulary_of(options);
  const std::uint64_t count = case_count(options, kCasesPerProfile * vocabulary.profiles.size());
  CaseSource tensors = random_cases(Generator(seed, vocabulary), count);
  if (!options.calls) return shard_of(tensors, options.shard);

  // The widths of ExecuTorch's profiles make no difference to a call.
  const Profile profile =
      vocabulary.profiles.back() == Profile::PyTorch ? Profile::PyTorch : Profile::Portable;
  const auto make_aten = [timeout = options.timeout] { return make_libtorch_target(timeout); };
  CallPlan plan{seed, choice.emplace(choose_operators(options)).tested, profile,
                options.backend == Backend::Fake};
  // ATen refuses next to nothing that it takes row-major.
  if (options.target != "libtorch" && options.target != Options().target && !plan.is_plain) {
    plan.survey = {seed, plan.operators, profile, *make_target(options.target, options),
                   *make_aten()};
  }
  const std::uint64_t turns = kTurnsPerOperator * plan.operators.size();
  const CaseSource calls =
      random_calls(plan, make_aten, case_count(options, turns * plan.group_size()));
  const bool has_both = !options.ops.empty() || !options.steps.empty();
  return shard_of(has_both ? interleaved(tensors, calls) : calls, options.shard);
}

// Without `known`, whose cases are other projects' defects, and may need a newer LibTorch.
std::vector<std::string> own_corpus() {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(installed_data() / "corpus")) {
    if (entry.path().filename() != "known") paths.push_back(entry.path().string());
  }
  std::ranges::sort(paths);
  return paths;
}

// What a command needs before its run. If that cannot be had, the reports say why.
auto prepared(const Options& options, const auto& prepare) try {
  return prepare(options);
} catch (const CannotRun& error) {
  report_failure_to_start(options, error.what());
  throw;
}

std::shared_ptr<DeviceBackend> open_device(const Options& options) {
  const std::optional<Device>& gpu = options.gpu;
  // Two, so that cases can name both another device and one that does not exist.
  if (!gpu) return std::make_shared<SimulatedDevice>(2);
  auto opened = open_cuda_device(gpu->index);
  if (!opened) {
    throw CannotRun(fmt::format("no usable GPU: {}. To use the simulated device, pass --device sim",
                                opened.error()));
  }
  return *opened;
}

}  // namespace

ExitStatus run_fuzz(const Options& options) {
  if (options.shard.count > 1 && !options.seed) {
    say("warning: shards split one run only if they share a --seed");
  }
  const auto checker = prepared(options, make_checker);
  Run run(options, *checker);
  const std::uint64_t seed = run.summary().seed.emplace(seed_of(options));
  run.announce(fmt::format("seed {}", seed));
  return run.complete([&] {
    const CaseSource source = fuzz_cases(options, seed, run.summary().operators);
    if (options.programs || has_only_python(options)) return run.campaign().run_here(source);
    run.campaign().run_in_workers(source, options.jobs, [&] { return make_checker(options); });
  });
}

ExitStatus run_sweep(const Options& options) {
  SweepBounds bounds = options.sweep;
  if (!options.profiles.empty()) bounds.profiles = options.profiles;
  if (!options.ops.empty()) bounds.ops = options.ops;
  const auto sweep = Sweep::within(bounds);
  if (!sweep) {
    throw InputError(
        "that space has more than 2^63 cases: lower --max-rank, or give fewer --sizes");
  }
  const CaseSource source =
      shard_of({sweep->size(),
                [&](std::uint64_t index, AnyCase& test) { sweep->make(index, hold<Case>(test)); }},
               options.shard);

  const auto checker = prepared(options, make_checker);
  Run run(options, *checker);
  run.summary().space = sweep->describe();
  const std::string part =
      source.size == sweep->size()
          ? ""
          : fmt::format(", of which this shard has {}", with_commas(source.size));
  run.announce(fmt::format("space: {}\nsize: {} cases{}", sweep->describe(),
                           with_commas(sweep->size()), part));
  run.summary().sweep_size = source.size;
  return run.complete([&] {
    run.campaign().run_in_workers(source, options.jobs, [&] { return make_checker(options); });
  });
}

ExitStatus run_replay(const Options& options) {
  const auto checker = prepared(options, make_checker);
  Run run(options, *checker);
  const ExitStatus status =
      run.complete([&] { run.replay(options.paths.empty() ? own_corpus() : options.paths, true); });
  if (options.command == Command::Shrink && run.summary().findings.empty() &&
      status == ExitStatus::Clean) {
    say("nothing fails with this --target, so there is nothing to shrink");
  }
  return status;
}

ExitStatus run_roundtrip(const Options& options) {
  const auto backend = prepared(options, open_device);
  const DeviceIndex index = options.gpu.value_or(Device{}).index;
  const bool libtorch_too = options.gpu && reference::libtorch_has_gpu();
  RoundTripChecker checker(backend, index, libtorch_too, options.max_bytes);
  Run run(options, checker);
  RunSummary& summary = run.summary();
  summary.device = backend->description(index);
  if (options.paths.empty()) {
    run.announce(fmt::format("seed {}", summary.seed.emplace(seed_of(options))));
  }
  run.announce(fmt::format("device: {}; LibTorch's own transfer is {}compared", summary.device,
                           libtorch_too ? "" : "not "));
  return run.complete([&] {
    if (summary.seed) {
      const Generator generator(
          *summary.seed,
          vocabulary_of(options, {.ops = {Op::FromBlob, Op::Empty, Op::FromBytes, Op::View}}));
      run.campaign().run_here(
          shard_of(random_tensors(generator, case_count(options, kRoundTrips), options.max_bytes),
                   options.shard));
    } else {
      run.replay(options.paths, false);  // An expect may name a GPU that this machine lacks.
    }
    summary.leaks = backend->ledger().live_allocations;
  });
}

ExitStatus run_gen(const Options& options) {
  const std::uint64_t seed = seed_of(options);
  if (!options.seed) fmt::print(stderr, "seed {}\n", seed);
  std::optional<OperatorChoice> operators;
  const CaseSource source = fuzz_cases(options, seed, operators);
  AnyCase test;
  for (std::uint64_t index = 0; index < source.size; ++index) {
    source.make(index, test);
    fmt::print("{}\n", dump(test));
  }
  return ExitStatus::Clean;
}

ExitStatus run_serve(const Options& options) {
  serve(*make_target(options.target, options), options.max_bytes, std::cin, std::cout);
  return ExitStatus::Clean;
}

}  // namespace layoutcheck
