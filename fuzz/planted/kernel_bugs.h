#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "fuzz/grade/grade.h"
#include "fuzz/run/findings.h"

// Small kernels with the mistakes that real ones make. They measure the operator fuzzer.

namespace layoutcheck::planted {

/// A float16 tensor, as a kernel sees it.
struct Operand;

struct Kernel {
  std::string_view name;
  std::string_view op;
  /// Is given the call's tensors, with the output last.
  void (*run)(std::span<const Operand>);
  std::optional<Symptom> symptom{};  ///< Empty for a correct kernel.
};

std::span<const Kernel> all_kernels();

struct KernelHunt {
  std::vector<Finding> findings;
  std::uint64_t compared = 0;
  std::uint64_t rounded_differently = 0;  ///< Calls that passed with other bits than their control.
};

/// Runs random calls of the kernel's operator in profile `pytorch`, until the first finding.
KernelHunt hunt(const Kernel& kernel, std::uint64_t seed, std::uint64_t calls);

}  // namespace layoutcheck::planted
