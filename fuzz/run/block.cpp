#include "fuzz/run/block.h"

#include <algorithm>

#include "fuzz/targets/stop.h"

namespace layoutcheck {

Located locate(Checker& checker, const Trial& trial) {
  const auto named = [](Failure failure, const Case& test) {
    if (failure.call.empty()) failure.call = test.last_call();
    return Located{failure, test.then.size()};
  };
  Case prefix = trial.test;
  prefix.then.clear();
  for (const Step& step : trial.test.then) {
    if (const auto failure = checker.check_one(prefix).judgement.failure) {
      return named(*failure, prefix);
    }
    prefix.then.push_back(step);
  }
  return named(trial.judgement.failure.value(), trial.test);
}

BlockResult BlockRunner::run(std::uint64_t first, std::uint64_t end) {
  BlockResult result;
  for (std::uint64_t index = first; index < end && !stop_requested();) {
    const std::span batch(trials_.data(), std::min<std::uint64_t>(trials_.size(), end - index));
    in_hand_.store(index, std::memory_order_relaxed);
    for (std::size_t i = 0; i < batch.size(); ++i) source_.make(index + i, batch[i].test);
    checker_.check(batch);
    for (const Trial& trial : batch) {
      result.tally.add(trial);
      if (trial.judgement.failure) {
        const Located located = locate(checker_, trial);
        const auto seen = std::ranges::find_if(result.sightings, [&](const Sighting& sighting) {
          return sighting.located.failure.same_way_as(located.failure);
        });
        if (seen == result.sightings.end()) {
          result.sightings.push_back({located, index, 1});
        } else {
          ++seen->count;
        }
      } else if (const auto hazard = trial.judgement.hazard) {
        auto& first_seen = result.first_hazards[index_of(*hazard)];
        if (!first_seen) first_seen = index;
      }
      ++index;
    }
  }
  result.tally.unconfirmed_faults = checker_.take_unconfirmed_faults();
  return result;
}

}  // namespace layoutcheck
