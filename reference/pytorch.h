#pragma once

#include <cstddef>
#include <vector>

#include "layoutcheck/model/case.h"
#include "layoutcheck/model/outcome.h"
#include "reference/shapes.h"
#include "reference/tensor.h"

namespace layoutcheck::reference {

/// What PyTorch did with each call of a case.
struct Trace {
  AtenLayout op;  ///< The layout of the op, whatever came of its values.
  /// The tensor after each call that was accepted. If there are fewer than calls, the next was
  /// refused.
  std::vector<View> views;
};

/// The buffer and layout that a case's op asks for.
Request request_of(const Case& test);

/// Runs whole cases on PyTorch. An op makes a flat buffer and lays a tensor over it: with the given
/// strides if there are any, and else with those of `empty_permuted`. Each step is one operator.
class PyTorch {
 public:
  /// A `to` step finds this many devices.
  explicit PyTorch(int device_count = 128) : device_count_(device_count) {}

  /// The trace lasts until the next run. `outcome`, if given, is overwritten.
  const Trace& run(const Case& test, DataUse data, Outcome* outcome = nullptr);

  /// What the case would come to in a library that takes more than PyTorch does in its first
  /// `calls` calls: negative strides within the buffer, a negative slice step, or any negative
  /// size in a reshape. The elements come from `flip`, so no later strides are known. There is no
  /// verdict if a later step depends on them.
  Outcome run_extended(const Case& test, DataUse data, std::size_t calls);

 private:
  bool take_op(const Case& test, DataUse data, bool needs_tensor);
  bool take_step(const Step& step);
  bool take_extended_op(const Case& test, DataUse data);
  bool take_extended_step(const Step& step, View& view);
  void add_earlier_digest(std::size_t step, Outcome& outcome) const;
  void describe(const Case& test, DataUse data, Outcome& outcome) const;

  int device_count_;
  Shapes shapes_;
  Tensor tensor_;
  Trace trace_;
};

}  // namespace layoutcheck::reference
