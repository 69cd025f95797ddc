#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

namespace layoutcheck {

enum class CutResult : std::uint8_t {
  Right,
  Fails,  ///< As the whole program does.
  /// It fails in another way, or cannot be exported. Returning a value that was inside the program
  /// can bring on a fault of its own.
  Unclear,
};

/// The first cut that fails. Those before `first` are right, and `last` fails. `suspects` are in
/// order, and are tried before the rest. If unclear cuts come just before one that fails and is no
/// suspect, the first of them is taken.
std::size_t find_first_failing(std::size_t first, std::size_t last,
                               std::span<const std::size_t> suspects,
                               const std::function<CutResult(std::size_t)>& try_cut);

}  // namespace layoutcheck
