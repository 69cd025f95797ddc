#pragma once

#include <c10/core/Device.h>
#include <c10/util/ThreadLocalDebugInfo.h>

#include <optional>

// Memory that an operator allocates has known contents, so that an element which the operator never
// writes can be told.

namespace layoutcheck::reference {

/// Replaces ATen's allocator of host memory, for as long as the process lasts. The new one fills
/// what it gives, and refuses more than 256 MiB at once.
void use_filling_allocator();

/// While one lives, new memory holds this byte: in the filling allocator, and on `staged_on`.
class FilledMemory {
 public:
  FilledMemory(int filler, std::optional<c10::Device> staged_on);

 private:
  std::optional<c10::DebugInfoGuard> watch_;
};

}  // namespace layoutcheck::reference
