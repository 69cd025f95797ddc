#pragma once

#include <cstdint>
#include <functional>

#include "fuzz/generate/generator.h"

namespace layoutcheck {

/// Cases by index. Any process can make any of them, so only indices pass between workers.
struct CaseSource {
  std::uint64_t size;
  std::function<void(std::uint64_t index, Case& test)> make;
};

/// Part `number` of `count`, from 1.
struct Shard {
  std::uint64_t number = 1;
  std::uint64_t count = 1;
};

/// Every `count`th case: the parts of one source have no overlap and no gap.
CaseSource shard_of(CaseSource whole, Shard shard);

CaseSource random_cases(Generator generator, std::uint64_t size);

/// Random cases that end with a tensor small enough to fill, as a round trip needs.
CaseSource random_tensors(Generator generator, std::uint64_t size, std::int64_t max_bytes);

}  // namespace layoutcheck
