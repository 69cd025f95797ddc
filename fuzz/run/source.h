#pragma once

#include <cstdint>
#include <functional>

#include "fuzz/generate/generator.h"
#include "fuzz/operators/call_generator.h"

namespace layoutcheck {

/// Cases by index. Any process can make any of them, so only indices pass between workers.
struct CaseSource {
  std::uint64_t size;
  std::function<void(std::uint64_t index, AnyCase& test)> make;
  /// This many neighbouring cases share work, so a shard takes them together.
  std::uint64_t group_size = 1;
  bool picks_witnesses = false;  ///< Whether a few of the passing cases are to be saved.
};

/// Part `number` of `count`, from 1.
struct Shard {
  std::uint64_t number = 1;
  std::uint64_t count = 1;
};

/// Every `count`th group of cases: the parts of one source have no overlap and no gap.
CaseSource shard_of(CaseSource whole, Shard shard);

CaseSource random_cases(Generator generator, std::uint64_t size);

/// Random calls. Each process that makes one starts its own ATen, with `make_aten`.
CaseSource random_calls(CallPlan plan, std::function<std::shared_ptr<Target>()> make_aten,
                        std::uint64_t size);

/// Groups from each in turn, as many cases in all as `calls` has.
CaseSource interleaved(CaseSource tensors, CaseSource calls);

/// Random cases that end with a tensor small enough to fill, as a round trip needs.
CaseSource random_tensors(Generator generator, std::uint64_t size, std::int64_t max_bytes);

}  // namespace layoutcheck
