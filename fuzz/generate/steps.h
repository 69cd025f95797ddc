#pragma once

#include "fuzz/generate/layouts.h"

namespace layoutcheck {

/// Draws steps that suit the tensor that a case has made so far.
class StepDrawer {
 public:
  /// `shape` is that of the op's tensor.
  StepDrawer(Random& random, const Case& test, const Shape& shape)
      : random_(random),
        profile_(test.profile),
        itemsize_(item_size(test.dtype_or_default())),
        shape_(shape),
        made_sizes_(shape.sizes) {}

  Step draw(StepOp op);
  /// On a device, most steps but a transfer are refused.
  bool is_on_device() const { return on_device_; }

 private:
  Dims draw_same_rank_sizes();
  Dims draw_other_rank_sizes();
  void draw_alias(Step& step);
  void draw_resize(Step& step);
  void draw_copy(Step& step);
  std::int64_t draw_dim();
  void draw_permute(Step& step);
  void draw_slice(Step& step);
  void draw_expand(Step& step);
  void draw_reshape(Step& step);
  void draw_as_strided(Step& step);

  Random& random_;
  Profile profile_;
  std::int64_t itemsize_;
  Shape shape_;
  Dims made_sizes_;  // Those that set the capacity.
  bool on_device_ = false;
};

}  // namespace layoutcheck
