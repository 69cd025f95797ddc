#pragma once

#include <string>

// Rewrites a line into the forms that the readers of messages and printouts know.

namespace layoutcheck {

/// Drops a timestamp or a rank in front of the line, makes no-break spaces plain, and unwraps
/// `np.int64(2)`.
void make_plain(std::string& line);

/// If the line has FX annotations such as `f32[4, 3][3, 1]`, a printout of each takes its place.
void spell_out_annotations(std::string& line);

/// Drops the sizes and strides of a convolution's or a pooling's window. Returns whether there were
/// strides among them.
bool drop_window(std::string& line);

}  // namespace layoutcheck
