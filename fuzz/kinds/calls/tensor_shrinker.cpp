#include "fuzz/kinds/calls/tensor_shrinker.h"

#include <algorithm>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/layouts.h"
#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {
namespace {

// `falls(tensor, dim)` says which of the sizes that are `old` become `lower`.
void lower_sizes_if(OperatorCall& call, std::int64_t old, std::int64_t lower, Reach reach,
                    const auto& falls) {
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    CallTensor& other = call.tensors[i];
    Dims sizes = other.sizes;
    for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
      if (sizes[dim] == old && falls(i, dim)) sizes[dim] = lower;
    }
    change_sizes(other, sizes);
    if (other.dtype == ScalarType::Long && other.min == 0 &&
        other.max == static_cast<double>(old - 1)) {
      other.max = static_cast<double>(lower - 1);
    }
  }
  if (reach != Reach::Arguments) return;
  for_each_integer(call.args, [&](std::int64_t& value) { value = value == old ? lower : value; });
}

void set_size(OperatorCall& call, std::size_t tensor, std::size_t dim, std::int64_t lower,
              Reach reach) {
  const std::size_t from_back = call.tensors[tensor].sizes.size() - dim;
  const auto falls = [&](std::size_t i, std::size_t d) {
    if (reach == Reach::Alone) return i == tensor && d == dim;
    return reach != Reach::SameDim || call.tensors[i].sizes.size() - d == from_back;
  };
  lower_sizes_if(call, call.tensors[tensor].sizes[dim], lower, reach, falls);
}

}  // namespace

void lower_every_size(OperatorCall& call, std::int64_t old, std::int64_t lower, Reach reach) {
  lower_sizes_if(call, old, lower, reach, [](std::size_t, std::size_t) { return true; });
}

std::array<std::int64_t, 6> tensor_complexity(const OperatorCall& call) {
  std::array<std::int64_t, 6> counts{};
  auto& [laid_out, tensors, dims, elements, kinds, dtypes] = counts;
  tensors = std::ssize(call.tensors);
  for (const CallTensor& tensor : call.tensors) {
    laid_out += layout_kind(tensor) == LayoutKind::RowMajor ? 0 : 1;
    dims += std::ssize(tensor.sizes);
    elements += rough_numel(tensor.sizes);
    kinds += static_cast<std::int64_t>(index_of(layout_kind(tensor))) + tensor.storage_offset +
             (tensor.strides.empty() ? 0 : 1);
    dtypes += tensor.dtype == ScalarType::Float ? 0 : 1;
  }
  return counts;
}

void TensorShrinker::attempt_on_tensors(const std::function<void(CallTensor&)>& edit) {
  attempt([&](OperatorCall& call) { std::ranges::for_each(call.tensors, edit); });
  for (std::size_t i = 0; i < best_.tensors.size(); ++i) {
    attempt([&](OperatorCall& call) { edit(call.tensors[i]); });
  }
}

void TensorShrinker::simplify_layouts() {
  attempt_on_tensors(make_row_major);
  attempt_on_tensors([](CallTensor& tensor) { tensor.is_conjugate = tensor.is_negative = false; });
  attempt_on_tensors([](CallTensor& tensor) {
    if (tensor.is_conjugate || tensor.is_negative) tensor.dim_order = tensor.strides = {};
  });
  attempt_on_tensors([](CallTensor& tensor) { tensor.storage_offset = 0; });
  attempt_on_tensors([](CallTensor& tensor) {
    if (!tensor.strides.empty()) {
      tensor.dim_order = order_by_strides(std::exchange(tensor.strides, {}));
    }
  });
  // Channels-last is the layout that models really have.
  attempt_on_tensors([](CallTensor& tensor) {
    const Dims order = channels_last_order(tensor.dim_order.size());
    if (!order.empty()) tensor.dim_order = order;
  });
}

void TensorShrinker::lower_sizes(std::initializer_list<Reach> reaches) {
  const auto lower_size = [&](std::size_t tensor, std::size_t dim, std::int64_t lower) {
    for (const Reach reach : reaches) {
      if (attempt([&](OperatorCall& call) { set_size(call, tensor, dim, lower, reach); })) return;
    }
  };
  for (std::size_t tensor = 0; tensor < count_inputs(best_); ++tensor) {
    for (std::size_t dim = 0; dim < best_.tensors[tensor].sizes.size(); ++dim) {
      const std::int64_t size = best_.tensors[tensor].sizes[dim];
      // A bug past a threshold needs a large size, which ever smaller cuts soon come near.
      Dims choices{1, 2};
      for (std::int64_t cut = (size + 1) / 2; cut > 0; cut /= 2) choices.push_back(size - cut);
      for (const std::int64_t lower : choices) {
        const Dims& sizes = best_.tensors[tensor].sizes;
        if (dim < sizes.size() && lower >= 1 && lower < sizes[dim]) {
          lower_size(tensor, dim, lower);
        }
      }
    }
  }
}

void TensorShrinker::run_passes() {
  simplify_layouts();
  if (may_lower_sizes) lower_sizes({Reach::SameDim, Reach::SameSize, Reach::Alone});
}

}  // namespace layoutcheck
