#pragma once

#include "layoutcheck/model/outcome.h"
#include "layoutcheck/model/program_case.h"

// The memory that a program's inputs lie in.

namespace layoutcheck {

/// The input whose memory this one lies in, which may be itself.
inline std::size_t owner_of(std::span<const ProgramInput> inputs, std::size_t input) {
  return inputs[input].shares.value_or(input);
}

/// How many elements the memory of an input has. 0 if it shares another's.
std::int64_t memory_length(std::span<const ProgramInput> inputs, std::size_t owner);

/// That memory as a vector, with the elements of each input in it. A gap holds `kGapValue`.
CallResult memory_of(std::span<const ProgramInput> inputs, std::size_t owner);

/// Unlike any default element, so that reading one shows.
inline constexpr double kGapValue = 7;

/// One call of the program, as `reference::run_program` has it, in this process.
std::vector<Dims> run_on_aten(const ProgramCase& program, std::size_t call, Outcome& outcome);

}  // namespace layoutcheck
