#pragma once

#include "layoutcheck/model/profile.h"
#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {

/// The rules that a tensor is made under, which its steps then follow. An app leaves it out, or
/// passes a `Profile`.
struct Context {
  constexpr Context(Profile widths = kNativeProfile) : profile(widths) {}

  Profile profile;
  /// Decide everything on the metadata, and never allocate, read or write elements.
  bool shape_only = false;
  /// `checked_strides` makes the factories as strict as the validator.
  StrideRule stride_rule = wrapped_strides;
};

}  // namespace layoutcheck
