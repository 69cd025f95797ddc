// Bugs in the steps, which move or lose data and state.

#include <cstring>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/planted/planted_bug.h"
#include "layoutcheck/tensor.h"

namespace layoutcheck::planted {
namespace {

using Made = Result<TensorPtr>;
using enum StepOp;

bool holds_data(const Made& tensor) {
  return tensor && (*tensor)->is_cpu() && !(*tensor)->is_empty() &&
         !(*tensor)->context().shape_only;
}

// The same dense tensor, whose bytes are now in row-major order whatever its strides say.
Made with_row_major_bytes(Made tensor) {
  if (!holds_data(tensor)) return tensor;
  const TensorPtr rows = empty((*tensor)->sizes(), (*tensor)->dtype()).value();
  LAYOUTCHECK_TRY(rows->copy_(**tensor));
  std::memcpy((*tensor)->data_ptr(), rows->data_ptr(), rows->nbytes());
  return tensor;
}

// The source's first bytes, as they lie, in place of the result's.
Made with_flat_bytes_of(const Tensor& source, Made tensor) {
  if (!holds_data(tensor)) return tensor;
  std::memcpy((*tensor)->data_ptr(), source.data_ptr(),
              std::min(source.extent_bytes(), (*tensor)->nbytes()));
  return tensor;
}

Made without_last_element(Made tensor) {
  if (!holds_data(tensor)) return tensor;
  const Tensor& made = **tensor;
  std::memset(made.data_ptr<std::byte>() + made.extent_bytes() - made.itemsize(), 0,
              made.itemsize());
  return tensor;
}

// The same tensor, but for what `change` does to its description.
template <class Change>
Made altered(Made tensor, const Change& change) {
  LAYOUTCHECK_TRY(tensor);
  const Tensor& made = **tensor;
  TensorSpec spec{made.layout(),  made.dtype(),          made.dynamism(),
                  made.context(), made.storage_offset(), 0,
                  made.is_dense()};
  StoragePtr storage = made.storage();
  change(spec, storage);
  spec.span_bytes =
      made.is_empty() ? 0 : made.extent_bytes() + (spec.storage_offset * made.itemsize());
  return std::make_shared<Tensor>(spec, storage);
}

Made without_offset(const Made& tensor) {
  return altered(tensor, [](TensorSpec& spec, StoragePtr&) { spec.storage_offset = 0; });
}

Made labelled(const Made& tensor, Device device) {
  return altered(tensor, [&](TensorSpec& spec, StoragePtr& storage) {
    spec.context.shape_only = true;  // Nothing may read it under a false label.
    storage = std::make_shared<Storage>(nullptr, storage->nbytes(), device);
  });
}

bool is_refused(const Made& tensor, Reason reason) {
  return !tensor && tensor.error().reason == reason;
}

// Stands for a tensor that a missing check let through, without its wild reads.
Made let_through(const Tensor& source, const Dims& sizes) {
  return make_tensor_ptr(sizes, nullptr, source.dim_order(), {}, source.dtype(), source.device(),
                         source.dynamism(), nullptr, source.context());
}

}  // namespace

Kind wrong_order_bugs() {
  return {"right bytes in the wrong order",
          {{.name = "clone-writes-row-major",
            .apply =
                [](const TensorPtr& tensor, const Step& step, const Apply& right) {
                  return step.op == Clone ? with_row_major_bytes(right(tensor, step))
                                          : right(tensor, step);
                }},
           {.name = "cast-to-half-writes-row-major",
            .apply =
                [](const TensorPtr& tensor, const Step& step, const Apply& right) {
                  const bool casts =
                      step.dtype == ScalarType::Half && tensor->dtype() != ScalarType::Half;
                  return casts ? with_row_major_bytes(right(tensor, step)) : right(tensor, step);
                }},
           {.name = "download-writes-row-major",
            .apply =
                [](const TensorPtr& tensor, const Step& step, const Apply& right) {
                  return step.op == To ? with_row_major_bytes(right(tensor, step))
                                       : right(tensor, step);
                }},
           {.name = "clone-misses-channels-last-3d",
            .apply =
                [](const TensorPtr& tensor, const Step& step, const Apply& right) {
                  const bool misses =
                      step.op == Clone && tensor->dim_order() == Dims{0, 2, 3, 4, 1};
                  return misses ? with_row_major_bytes(right(tensor, step)) : right(tensor, step);
                },
            .most_dims = 5},
           {.name = "copy-is-flat-between-dense-orders",
            .apply =
                [](const TensorPtr& tensor, const Step& step, const Apply& right) {
                  const Made made = right(tensor, step);
                  const bool is_flat =
                      step.op == Copy && made && tensor->is_dense() && (*made)->is_dense();
                  return is_flat ? with_flat_bytes_of(*tensor, made) : made;
                }},
           {.name = "transposing-copy-drops-a-tile-of-one",
            .apply =
                [](const TensorPtr& tensor, const Step& step, const Apply& right) {
                  const Made made = right(tensor, step);
                  const bool drops = step.op == Copy && made &&
                                     (*made)->dim_order() != tensor->dim_order() &&
                                     std::ranges::any_of(tensor->sizes(), [](std::int64_t size) {
                                       return size > 32 && size % 32 == 1;
                                     });
                  return drops ? without_last_element(made) : made;
                }},
           {.name = "order-read-as-its-inverse",
            .make =
                [](Case test, const Make& right) {
                  if (!test.strides.empty() || !right(test)) return right(test);
                  const Dims order = test.dim_order;
                  for (std::int64_t place = 0; place < std::ssize(order); ++place) {
                    test.dim_order[order[place]] = place;
                  }
                  return right(test);
                }},
           {.name = "clone-of-a-view-ignores-gaps",
            .apply = [](const TensorPtr& tensor, const Step& step, const Apply& right) {
              const Made made = right(tensor, step);
              return step.op == Clone && !step.dtype ? with_flat_bytes_of(*tensor, made) : made;
            }}}};
}

Kind offset_bugs() {
  return {"a dropped offset",
          {{.name = "alias-drops-offset",
            .apply =
                [](const TensorPtr& tensor, const Step& step, const Apply& right) {
                  return step.op == Alias ? without_offset(right(tensor, step))
                                          : right(tensor, step);
                }},
           {.name = "upload-drops-offset",
            .apply =
                [](const TensorPtr& tensor, const Step& step, const Apply& right) {
                  return right(step.op == To ? without_offset(tensor).value() : tensor, step);
                }},
           {.name = "offset-kept-in-8-bits",
            .make =
                [](Case test, const Make& right) {
                  if (right(test)) test.storage_offset &= 0xFF;
                  return right(test);
                }},
           {.name = "bounds-ignore-offset", .make = [](Case test, const Make& right) {
              if (is_refused(right(test), Reason::OutOfBounds)) test.storage_offset = 0;
              return right(test);
            }}}};
}

Kind resize_bugs() {
  return {"resize bounds",
          {{.name = "resize-lowers-capacity",
            .apply =
                [](const TensorPtr& tensor, const Step& step, const Apply& right) {
                  const Made made = right(tensor, step);
                  return step.op == Resize ? altered(made, [](TensorSpec&, StoragePtr&) {}) : made;
                }},
           {.name = "resize-allows-one-more",
            .apply =
                [](const TensorPtr& tensor, const Step& step, const Apply& right) {
                  const Made made = right(tensor, step);
                  const bool passes = is_refused(made, Reason::OverCapacity) &&
                                      tensor->capacity() > 1 &&
                                      made.error().given - 1 == made.error().expected;
                  return passes ? let_through(*tensor, step.sizes) : made;
                }},
           {.name = "capacity-compared-in-32-bits",
            .apply =
                [](const TensorPtr& tensor, const Step& step, const Apply& right) {
                  const Made made = right(tensor, step);
                  const bool passes = is_refused(made, Reason::OverCapacity) &&
                                      (made.error().given & 0xFFFFFFFF) <= made.error().expected;
                  return passes ? let_through(*tensor, step.sizes) : made;
                }},
           {.name = "static-tensor-may-be-reshaped",
            .apply = [](const TensorPtr& tensor, const Step& step, const Apply& right) {
              const Made made = right(tensor, step);
              const bool passes = is_refused(made, Reason::StaticShape) &&
                                  rough_numel(step.sizes) == tensor->numel();
              return passes ? let_through(*tensor, step.sizes) : made;
            }}}};
}

Kind lost_state_bugs() {
  return {
      "device or data lost by an alias or clone",
      {{.name = "alias-loses-device",
        .apply =
            [](const TensorPtr& tensor, const Step& step, const Apply& right) {
              const Made made = right(tensor, step);
              return step.op == Alias && !tensor->is_cpu() ? labelled(made, DeviceType::CPU) : made;
            }},
       {.name = "alias-loses-device-index",
        .apply =
            [](const TensorPtr& tensor, const Step& step, const Apply& right) {
              const Made made = right(tensor, step);
              return step.op == Alias && tensor->device_index() > 0
                         ? labelled(made, DeviceType::CUDA)
                         : made;
            }},
       {.name = "clone-loses-dynamism",
        .apply =
            [](const TensorPtr& tensor, const Step& step, const Apply& right) {
              const auto bound = [](TensorSpec& spec, StoragePtr&) {
                spec.dynamism = Dynamism::Bound;
              };
              return step.op == Clone ? altered(right(tensor, step), bound) : right(tensor, step);
            }},
       {.name = "clone-copies-whole-words-only",
        .apply = [](const TensorPtr& tensor, const Step& step, const Apply& right) {
          const Made made = right(tensor, step);
          const bool has_tail =
              step.op == Clone && made && (*made)->nbytes() > 64 && (*made)->nbytes() % 8 == 1;
          return has_tail ? without_last_element(made) : made;
        }}}};
}

}  // namespace layoutcheck::planted
