#pragma once

#include "fuzz/generate/random.h"
#include "layoutcheck/model/case.h"

// Random layouts that are valid and near an edge, and ways to break one rule of them.

namespace layoutcheck {

/// Sizes, and the order that they lie in memory.
struct Shape {
  Dims sizes;
  Dims order;
};

/// The three lists of an op or a step.
struct LayoutLists {
  Dims& sizes;
  Dims& dim_order;
  Dims& strides;
};

/// Row-major, channels-last, one swap away from row-major, or any.
Dims draw_order(Random& random, std::size_t rank);

/// Few enough elements to fill, with sizes of 0 and 1 anywhere.
Shape draw_small_shape(Random& random);

/// Few elements, with one dim at or beside the width of a vector register or of a copy's tile.
Shape draw_tile_edge_shape(Random& random);

/// A stride, count or byte count just below, at or above a power of two that some type ends at.
Shape draw_boundary_shape(Random& random, Profile profile, std::int64_t itemsize);

/// Says a dense shape by its order, its strides, both or neither.
void describe_dense(Random& random, const Shape& shape, Profile profile, bool may_give_order,
                    LayoutLists out);

/// Strides in the shape's order, often with gaps, and now and then broadcast or overlapping.
Dims draw_view_strides(Random& random, const Shape& shape, Profile profile);

/// Negates some strides, as NumPy's `flip` does. Returns how far the first element moves, which now
/// and then is one too few to stay in the buffer.
std::int64_t reverse_some_dims(Random& random, const Dims& sizes, Dims& strides);

/// A change that is off by one, or that a comparison in 8, 16 or 32 bits would not see.
std::int64_t draw_error(Random& random);

void break_sizes(Random& random, Profile profile, Dims& sizes);
void break_order(Random& random, const Shape& shape, Dims& dim_order);
void break_strides(Random& random, const Shape& shape, Profile profile, std::int64_t itemsize,
                   Dims& strides);

/// Breaks one of the three lists.
void break_layout(Random& random, const Shape& shape, Profile profile, std::int64_t itemsize,
                  bool may_give_order, LayoutLists lists);

}  // namespace layoutcheck
