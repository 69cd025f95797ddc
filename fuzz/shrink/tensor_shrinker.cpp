#include "fuzz/shrink/tensor_shrinker.h"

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

class SchemalessShrinker final : public TensorShrinker {
 public:
  SchemalessShrinker(OperatorCall failing,
                     const std::function<bool(const OperatorCall&)>& still_fails)
      : TensorShrinker(std::move(failing)), still_fails_(still_fails) {}

  OperatorCall run(bool may_lower_sizes) {
    for (std::optional<OperatorCall> before; before != best_;) {
      before = best_;
      simplify_layouts();
      if (may_lower_sizes) lower_sizes({Reach::SameDim, Reach::SameSize, Reach::Alone});
    }
    return best_;
  }

 protected:
  bool attempt(const std::function<void(OperatorCall&)>& edit) override {
    OperatorCall call = best_;
    edit(call);
    if (tensor_complexity(call) >= tensor_complexity(best_) || !still_fails_(call)) return false;
    best_ = std::move(call);
    return true;
  }

 private:
  const std::function<bool(const OperatorCall&)>& still_fails_;
};

}  // namespace

void lower_every_size(OperatorCall& call, std::int64_t old, std::int64_t lower, Reach reach) {
  lower_sizes_if(call, old, lower, reach, [](std::size_t, std::size_t) { return true; });
}

std::array<std::int64_t, 6> tensor_complexity(const OperatorCall& call) {
  std::array<std::int64_t, 6> counts{};
  auto& [laid_out, tensors, dims, elements, kinds, dtypes] = counts;
  tensors = std::ssize(call.tensors);
  for (const CallTensor& tensor : call.tensors) {
    laid_out += kind_of(tensor) == LayoutKind::RowMajor ? 0 : 1;
    dims += std::ssize(tensor.sizes);
    elements += rough_numel(tensor.sizes);
    kinds += static_cast<std::int64_t>(index_of(kind_of(tensor))) + tensor.storage_offset +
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
  attempt_on_tensors([](CallTensor& tensor) { tensor.storage_offset = 0; });
  attempt_on_tensors([](CallTensor& tensor) {
    if (!tensor.strides.empty()) {
      tensor.dim_order = order_by_strides(std::exchange(tensor.strides, {}));
    }
  });
  // Channels-last is the layout that models really have.
  attempt_on_tensors([](CallTensor& tensor) {
    if (tensor.dim_order.size() == 4) tensor.dim_order = {0, 2, 3, 1};
    if (tensor.dim_order.size() == 5) tensor.dim_order = {0, 2, 3, 4, 1};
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
      for (const std::int64_t lower : {std::int64_t{1}, std::int64_t{2}, size / 2, size - 1}) {
        const Dims& sizes = best_.tensors[tensor].sizes;
        if (dim < sizes.size() && lower >= 1 && lower < sizes[dim]) {
          lower_size(tensor, dim, lower);
        }
      }
    }
  }
}

OperatorCall shrink_tensors(OperatorCall failing, bool may_lower_sizes,
                            const std::function<bool(const OperatorCall&)>& still_fails) {
  return SchemalessShrinker(std::move(failing), still_fails).run(may_lower_sizes);
}

}  // namespace layoutcheck
