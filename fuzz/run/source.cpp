#include "fuzz/run/source.h"

#include <pthread.h>

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "fuzz/targets/core_target.h"
#include "fuzz/targets/footprint.h"

namespace layoutcheck {
namespace {

// Tells a process from its ancestors, without the system call that `getpid` is.
int forks_so_far() {
  static int count = pthread_atfork(nullptr, nullptr, [] { ++count; });
  return count;
}

}  // namespace

CaseSource shard_of(CaseSource whole, Shard shard) {
  if (shard.count == 1) return whole;
  const std::uint64_t group = whole.group_size;
  const std::uint64_t round = group * shard.count;
  const std::uint64_t first = group * (shard.number - 1);
  const std::uint64_t size =
      (whole.size / round * group) + (std::clamp(whole.size % round, first, first + group) - first);
  return {size,
          [make = std::move(whole.make), group, round, first](std::uint64_t index, AnyCase& test) {
            make((index / group * round) + first + (index % group), test);
          },
          group};
}

CaseSource random_cases(Generator generator, std::uint64_t size) {
  return {size, [from = std::move(generator)](std::uint64_t index, AnyCase& test) {
            from.make(index, hold<Case>(test));
          }};
}

CaseSource random_calls(CallPlan plan, std::function<std::shared_ptr<Target>()> make_aten,
                        std::uint64_t size) {
  const std::uint64_t group_size = plan.group_size();
  // A worker inherits its parent's entry, whose child is not its own to use or to end.
  const auto by_process = std::make_shared<std::map<int, CallGenerator>>();
  const auto make = [by_process, given = std::move(plan), start = std::move(make_aten)](
                        std::uint64_t index, AnyCase& test) {
    auto mine = by_process->find(forks_so_far());
    if (mine == by_process->end()) {
      mine = by_process->emplace(forks_so_far(), CallGenerator(given, start())).first;
    }
    mine->second.make(index, hold<OperatorCall>(test));
  };
  return {size, make, group_size};
}

CaseSource interleaved(CaseSource tensors, CaseSource calls) {
  const std::uint64_t group = calls.group_size;
  const std::uint64_t size = calls.size;
  return {size,
          [sources = std::array{std::move(calls), std::move(tensors)}, group](std::uint64_t index,
                                                                              AnyCase& test) {
            sources[index / group % 2].make((index / (2 * group) * group) + (index % group), test);
          },
          group};
}

CaseSource random_tensors(Generator generator, std::uint64_t size, std::int64_t max_bytes) {
  constexpr std::uint64_t kTries = 64;
  return {size, [from = std::move(generator), core = std::make_shared<CoreTarget>(), max_bytes](
                    std::uint64_t index, AnyCase& any) {
            Case& test = hold<Case>(any);
            for (std::uint64_t attempt = 0; attempt < kTries; ++attempt) {
              from.make((index * kTries) + attempt, test);
              if (data_use_for(test, max_bytes) != DataUse::None &&
                  core->final_tensor(test, DataUse::None)) {
                return;
              }
            }
          }};
}

}  // namespace layoutcheck
