#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "layoutcheck/model/program.h"
#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {

/// The values that a method reads from the wrong place, since it takes the input's bytes in its
/// own dim order.
struct Misplacement {
  std::optional<std::int64_t> count;  ///< Not known if there are too many to count quickly.
  Dims first;                         ///< The first logical index that gets a wrong value.
  std::optional<Dims> gets;           ///< Whose value that is, if it is an element's.
};

/// Whether a method will read an input correctly.
struct InputFit {
  std::vector<std::string> problems;  ///< Empty if it will.
  std::optional<Misplacement> misplaced;
  std::string remedy{};               ///< What would settle the doubts.
  std::vector<std::string> doubts{};  ///< What could not be checked.
};

/// The API through which an app passes its input. Python's reorders it to the method's dim order.
enum class Binding : std::uint8_t { Cpp, Python };

constexpr auto names(Binding) { return word_list("cpp", "python"); }

/// Whether these are the input's sizes, or are within its bounds.
bool has_sizes_for(const Dims& sizes, const ModelTensor& wanted);

/// The permutation that gives such sizes by moving the channels to the other end. Empty if none
/// does.
Dims axes_that_move_channels(const Dims& sizes, const ModelTensor& wanted);

/// `input` is a layout that the rules accept. Of a dynamic input, only what the runtime bounds is
/// checked: the rank, and the count of elements.
InputFit fit_input(const Layout& input, ScalarType dtype, const ModelTensor& wanted,
                   Binding binding = Binding::Cpp);

}  // namespace layoutcheck
