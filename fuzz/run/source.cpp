#include "fuzz/run/source.h"

#include <memory>
#include <utility>

#include "fuzz/targets/core_target.h"
#include "fuzz/targets/footprint.h"

namespace layoutcheck {

CaseSource shard_of(CaseSource whole, Shard shard) {
  if (shard.count == 1) return whole;
  const std::uint64_t size =
      (whole.size / shard.count) + (shard.number <= whole.size % shard.count ? 1 : 0);
  return {size, [make = std::move(whole.make), shard](std::uint64_t index, Case& test) {
            make((index * shard.count) + shard.number - 1, test);
          }};
}

CaseSource random_cases(Generator generator, std::uint64_t size) {
  return {size, [from = std::move(generator)](std::uint64_t index, Case& test) {
            from.make(index, test);
          }};
}

CaseSource random_tensors(Generator generator, std::uint64_t size, std::int64_t max_bytes) {
  constexpr std::uint64_t kTries = 64;
  return {size, [from = std::move(generator), core = std::make_shared<CoreTarget>(), max_bytes](
                    std::uint64_t index, Case& test) {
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
