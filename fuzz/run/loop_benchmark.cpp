// The whole loop on one core, beside the calls that it makes on the reference, replayed alone.

#include <benchmark/benchmark.h>

#include <functional>
#include <vector>

#include "fuzz/grade/reference_checker.h"
#include "fuzz/grade/value_policy.h"
#include "fuzz/run/block.h"
#include "fuzz/targets/core_target.h"

namespace layoutcheck {
namespace {

using reference::Answer;
using reference::Elements;
using reference::Request;
using reference::Shapes;

constexpr std::uint64_t kCases = 20'000;

// Calls with their own copies of their arguments, and what they are replayed on.
struct Tape {
  std::vector<std::function<void()>> calls;
  Shapes shapes;
  Elements elements;
  Answer answer;

  template <class Call>
  auto record(const Call& call) {
    calls.emplace_back([call] { call(); });
    return call();
  }
};

// A list on the heap and no longer than it is, so that the tape stays in the cache.
using List = std::vector<std::int64_t>;
List keep(IntList values) { return {values.begin(), values.end()}; }

class RecordedShapes final : public Shapes {
 public:
  explicit RecordedShapes(Tape& tape) : tape_(tape), real_(&tape.shapes) {}

  void empty_permuted(const Request& request, Answer& answer) override {
    ask(&Shapes::empty_permuted, request, answer);
  }
  void as_strided(const Request& request, Answer& answer) override {
    ask(&Shapes::as_strided, request, answer);
  }
  reference::DenseStrides dense_strides(IntList sizes, IntList order) override {
    return ask(&Shapes::dense_strides, sizes, order);
  }
  std::optional<std::int64_t> numel(IntList sizes) override {
    return tape_.record([real = real_, kept = keep(sizes)] { return real->numel(kept); });
  }
  std::optional<std::int64_t> nbytes(std::int64_t count, ScalarType dtype) override {
    return tape_.record([=, real = real_] { return real->nbytes(count, dtype); });
  }
  std::int64_t span(IntList sizes, IntList strides) override {
    return ask(&Shapes::span, sizes, strides);
  }
  bool is_dense(IntList sizes, IntList strides) override {
    return ask(&Shapes::is_dense, sizes, strides);
  }
  bool refuses_destination(IntList sizes, IntList strides) override {
    return ask(&Shapes::refuses_destination, sizes, strides);
  }

 private:
  template <class Result>
  Result ask(Result (Shapes::*call)(IntList, IntList), IntList first, IntList second) {
    return tape_.record(
        [call, real = real_, a = keep(first), b = keep(second)] { return (real->*call)(a, b); });
  }
  void ask(void (Shapes::*call)(const Request&, Answer&), const Request& request, Answer& answer) {
    tape_.record([call, request, tape = &tape_, sizes = keep(request.sizes),
                  order = keep(request.dim_order), strides = keep(request.strides)] {
      (tape->shapes.*call)(
          {sizes, order, strides, request.dtype, request.buffer_bytes, request.storage_offset},
          tape->answer);
    });
    answer = tape_.answer;
  }

  Tape& tape_;
  Shapes* real_;
};

class RecordedElements final : public Elements {
 public:
  explicit RecordedElements(Tape& tape) : tape_(tape), real_(&tape.elements) {}

  void fill_by_position(std::int64_t count, ScalarType source, ScalarType dtype) override {
    tape_.record([=, real = real_] { real->fill_by_position(count, source, dtype); });
  }
  void fill_with(std::int64_t count, Scalar value, ScalarType dtype) override {
    tape_.record([=, real = real_] { real->fill_with(count, value, dtype); });
  }
  void as_strided(IntList sizes, IntList strides, std::int64_t offset) override {
    tape_.record([offset, real = real_, a = keep(sizes), b = keep(strides)] {
      real->as_strided(a, b, offset);
    });
  }
  void copy_to(IntList strides, ScalarType dtype) override {
    tape_.record([dtype, real = real_, kept = keep(strides)] { real->copy_to(kept, dtype); });
  }
  Digest digest() override {
    return tape_.record([real = real_] { return real->digest(); });
  }

 private:
  Tape& tape_;
  Elements* real_;
};

void reference_calls_alone(benchmark::State& state, const Vocabulary& vocabulary) {
  Tape tape;
  Forecaster forecaster(128, std::make_unique<RecordedShapes>(tape),
                        std::make_unique<RecordedElements>(tape));
  CoreTarget core;
  const Generator generator(1, vocabulary);
  for (std::uint64_t index = 0; index < kCases; ++index) {
    const Case test = generator.make(index);
    // As in the loop, the reference reads elements only where the target did.
    const DataUse data = data_use_for(test, kDefaultMaxBytes);
    Outcome outcome = core.run_one(test, data);
    const bool gave_data = outcome.digest || !outcome.earlier_digests.empty();
    forecaster.forecast(test, gave_data ? data : DataUse::None, {}, outcome);
    const bool got_to_values = outcome.step != 0 || outcome.reason == Reason::CastNotAllowed;
    if (!takes_buffer(test.op) && got_to_values) tape.record([test] { return rule_values(test); });
  }
  for ([[maybe_unused]] auto iteration : state) {
    for (const auto& call : tape.calls) call();
  }
  state.SetItemsProcessed(state.iterations() * std::int64_t{kCases});
}

void whole_loop(benchmark::State& state, const Vocabulary& vocabulary) {
  const CaseSource source = random_cases(Generator(1, vocabulary), UINT64_MAX);
  ReferenceChecker checker(std::make_shared<CoreTarget>());
  std::atomic<std::uint64_t> in_hand;
  BlockRunner runner(source, checker, in_hand);
  std::uint64_t first = 0;  // Always new cases, since the reference remembers some refusals.
  for ([[maybe_unused]] auto iteration : state) {
    if (!runner.run(first, first + kCases).sightings.empty()) state.SkipWithError("a case failed");
    first += kCases;
  }
  state.SetItemsProcessed(state.iterations() * std::int64_t{kCases});
}

Vocabulary layouts_only() { return {.ops = {Op::Validate, Op::FromBlob}, .steps = {}}; }

BENCHMARK_CAPTURE(whole_loop, layouts, layouts_only());
BENCHMARK_CAPTURE(reference_calls_alone, layouts, layouts_only());
BENCHMARK_CAPTURE(whole_loop, all_ops, Vocabulary{});
BENCHMARK_CAPTURE(reference_calls_alone, all_ops, Vocabulary{});

}  // namespace
}  // namespace layoutcheck
