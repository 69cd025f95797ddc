#include <csignal>
#include <map>
#include <thread>

#include "fuzz/exec/process_target.h"
#include "fuzz/exec/server.h"
#include "fuzz/exec/wire.h"
#include "fuzz/generate/generator.h"
#include "fuzz/targets/core_target.h"
#include "fuzz/targets/footprint.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

using namespace std::chrono_literals;

template <class Value>
std::vector<std::byte> bytes_of(const Value& value) {
  std::vector<std::byte> bytes(1U << 16U);
  WireWriter writer(bytes);
  carry(writer, value);
  bytes.resize(writer.used());
  return bytes;
}

TEST(Wire, ACaseAndItsOutcomeComeBackEqualOverWhatWasThereBefore) {
  const Generator generator(3);
  CoreTarget core;
  Case test_back;
  Outcome outcome_back;
  for (std::uint64_t index = 0; index < 3000; ++index) {
    const Case test = generator.make(index);
    Outcome outcome;
    const Job job{&test, data_use_for(test, 4096), &outcome};
    core.run({&job, 1});
    const auto bytes = bytes_of(test);
    const auto outcome_bytes = bytes_of(outcome);
    WireReader reader(bytes);
    WireReader outcome_reader(outcome_bytes);
    carry(reader, test_back);
    carry(outcome_reader, outcome_back);
    ASSERT_EQ(dump(test_back), dump(test));
    ASSERT_EQ(dump(outcome_back), dump(outcome));
  }
}

TEST(Wire, DamagedBytesAreRefusedOrReadAsSomeOutcome) {
  const auto sound =
      bytes_of(Outcome{.verdict = Verdict::Accept,
                       .message = "text",
                       .call_results = {{{2}, ScalarType::Byte, std::vector<std::byte>(2)}}});
  int refused = 0;
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    Random random(seed, 0);
    auto bytes = sound;
    bytes[random.below(bytes.size())] = static_cast<std::byte>(random.below(256));
    WireReader reader(bytes);
    Outcome outcome;
    try {
      carry(reader, outcome);
      ASSERT_FALSE(dump(outcome).empty());
    } catch (const WireError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

// Misbehaves on two sizes, and on its 50th case, which no case alone would show.
class Fragile final : public CoreTarget {
 protected:
  void validate(const Case& test, Outcome& outcome) override {
    if (test.sizes == Dims{7} || ++count_ == 50) std::raise(SIGABRT);
    if (test.sizes == Dims{3}) std::this_thread::sleep_for(10min);
    CoreTarget::validate(test, outcome);
  }

 private:
  int count_ = 0;
};

// Of the cases with the sizes 0 to 99, by size.
std::map<std::int64_t, Verdict> faults_of_fragile(StrayFaults stray_faults) {
  const auto serve_fragile = [](std::istream& input, std::ostream& output) {
    Fragile target;
    serve(target, 4096, input, output);
  };
  std::vector<Case> cases(100);
  std::vector<Outcome> outcomes(100);
  std::vector<Job> jobs;
  for (std::int64_t size = 0; size < 100; ++size) {
    cases[size].sizes = {size};
    jobs.push_back({&cases[size], DataUse::Digest, &outcomes[size]});
  }
  ProcessTarget({"fragile", serve_fragile}, 1s, stray_faults).run(jobs);
  std::map<std::int64_t, Verdict> faults;
  for (std::int64_t size = 0; size < 100; ++size) {
    if (outcomes[size].numel != size) {
      faults[size] = outcomes[size].verdict.value_or(Verdict::Skipped);
    }
  }
  return faults;
}

TEST(SharedTarget, BlamesTheCaseInHandAndKeepsEveryOtherAnswer) {
  std::map<std::int64_t, Verdict> faults{{3, Verdict::Hang}, {7, Verdict::Crash}};
  EXPECT_EQ(faults_of_fragile(StrayFaults::Forgotten), faults);
  faults[57] = Verdict::Crash;
  EXPECT_EQ(faults_of_fragile(StrayFaults::Reported), faults);
}

TEST(SharedTarget, WaitsForAGpuToLoadALibrary) {
  class Loading final : public CoreTarget {
   protected:
    void validate(const Case& test, Outcome& outcome) override {
      std::this_thread::sleep_for(200ms);
      CoreTarget::validate(test, outcome);
    }
  };
  const auto serve_loading = [](std::istream& input, std::ostream& output) {
    Loading target;
    serve(target, 4096, input, output);
  };
  const Case test{.sizes = {2}};
  Outcome outcome;
  const Job job{&test, DataUse::Digest, &outcome};
  ProcessTarget({"loading", serve_loading, Device(DeviceType::CUDA, 0)}, 1ms).run({&job, 1});
  EXPECT_EQ(outcome.verdict, Verdict::Accept);
}

}  // namespace
}  // namespace layoutcheck
