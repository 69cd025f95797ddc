#include "layoutcheck/explain/fixes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "layoutcheck/explain/tensor_fixes.h"

namespace layoutcheck {
namespace {

Result<TensorSpec> resolve_op(const Case& test) {
  const LayoutArgs args{test.sizes, test.dim_order, test.strides};
  const ScalarType dtype = test.is_typed() ? test.dtype_or_default() : ScalarType::Byte;
  Context context(test.profile);
  if (test.op == Op::Validate) context.stride_rule = checked_strides;
  TensorSpec spec;
  LAYOUTCHECK_TRY(test.keeps_strides()
                      ? resolve_strided(args, test.storage_offset, dtype, test.buffer_bytes,
                                        test.dynamism, context, spec)
                      : resolve_dense(args, dtype, test.dynamism, context, spec));
  return spec;
}

// Gathers the fixes that work. A case with two faults gets none that mends only one.
class Fixer {
 public:
  Fixer(Case test, const Audience& audience) : test_(std::move(test)), audience_(audience) {
    test_.then.clear();
  }

  bool offer(Fix fix) {
    if (fix.fixed == test_ || find_flaw(fix.fixed) || !suits_model(fix.fixed, audience_)) {
      return false;
    }
    fixes_.push_back(std::move(fix));
    return true;
  }

  template <class Change>
  bool offer(bool copies, std::string advice, const Change& change) {
    Case fixed = test_;
    change(fixed);
    return offer({std::move(advice), copies, std::move(fixed)});
  }

  // Only ExecuTorch's API has a dim order to pass.
  bool offer_order(const Dims& order, std::string_view why) {
    return (audience_.api == Api::ExecuTorch || !test_.dim_order.empty()) &&
           offer(false, fmt::format("pass dim_order {}: {}", order, why),
                 [&](Case& fixed) { fixed.dim_order = order; });
  }

  void make_dense(const Anatomy& anatomy, bool only_by_copying = false) {
    for (Fix& fix : ways_to_make_dense(test_, anatomy, audience_)) {
      if (fix.copies || !only_by_copying) offer(std::move(fix));
    }
  }

  void fix_strides(const Anatomy& anatomy) {
    if (anatomy.flaws.empty() &&
        offer_order(anatomy.dim_order,
                    test_.dim_order.empty()
                        ? "equal strides do not say which dim is outer"
                        : "the strides are dense in that order, and not in the given one")) {
      return;
    }
    fix_byte_strides();
    make_dense(anatomy);
    if (audience_.api == Api::ExecuTorch) {
      offer(
          false,
          R"(keep the strides in a view ("op": "view"), if the code that reads it honours strides)",
          [](Case& fixed) { fixed.op = Op::View; });
    }
  }

  void fix_for_kernels(const Anatomy& anatomy) {
    const bool has_order =
        anatomy.flaws.empty() && is_conventional(anatomy.dim_order) &&
        offer_order(anatomy.dim_order, "it is the same memory, in an order that kernels take");
    make_dense(anatomy, has_order);
  }

  void fix_byte_strides() {
    if (audience_.api == Api::PyTorch || audience_.has_byte_strides) return;
    // With no dtype given, NumPy's float64 is as likely. An item size of 2 would fit any step-2
    // slice.
    for (const ScalarType dtype :
         {test_.dtype_or_default(), test_.dtype.value_or(ScalarType::Double)}) {
      const std::int64_t itemsize = item_size(dtype);
      if (std::ranges::any_of(test_.strides,
                              [&](std::int64_t stride) { return stride % itemsize != 0; })) {
        continue;
      }
      const auto divide = [&](Case& fixed) {
        for (std::int64_t& stride : fixed.strides) stride /= itemsize;
        if (dtype != fixed.dtype_or_default()) fixed.dtype = dtype;
      };
      if (offer(false,
                fmt::format(
                    "the strides look like bytes, as NumPy gives them: if they are, divide them by "
                    "{}, the item size of {}",
                    itemsize, dtype),
                divide)) {
        return;
      }
    }
  }

  void fix_buffer(const Error& error) {
    using enum ScalarType;
    for (const ScalarType dtype : {Byte, Half, Float, Double, ComplexDouble}) {
      if (error.reason == Reason::OutOfBounds) break;
      const std::string advice =
          fmt::format("the length fits a dtype of {} byte{}, such as {}: pass the dtype{}",
                      item_size(dtype), dtype == Byte ? "" : "s", dtype,
                      test_.dtype ? " that the data has" : ", since raw bytes default to float32");
      Case exact = test_;
      exact.dtype = dtype;
      fit_buffer(exact);
      if (exact.buffer_bytes == test_.buffer_bytes) {
        offer(false, advice, [&](Case& fixed) { fixed.dtype = dtype; });
      }
    }
    if (error.reason == Reason::OutOfBounds) fix_byte_strides();
    const bool is_longer = error.given > error.expected;
    offer(!is_longer,
          fmt::format("{} {} bytes, or correct the sizes",
                      is_longer ? "pass only the first" : "pass a buffer of", error.expected),
          [&](Case& fixed) { fixed.buffer_bytes = error.expected; });
  }

  void fix_offset() {
    Case at_start = test_;
    at_start.storage_offset = 0;
    const auto spec = check_op_layout(at_start);
    if (!spec) return;
    const std::int64_t most = (test_.buffer_bytes.value_or(spec->span_bytes) - spec->span_bytes) /
                              item_size(test_.dtype_or_default());
    offer(false,
          fmt::format("correct the offset, which counts elements and not bytes{}",
                      test_.buffer_bytes ? fmt::format(": this buffer allows 0 to {}", most) : ""),
          [&](Case& fixed) { fixed.storage_offset = most; });
  }

  void fix_widths(const std::optional<Anatomy>& anatomy) {
    if (anatomy) {
      Dims order = anatomy->dim_order;
      std::ranges::stable_partition(order, [&](std::int64_t dim) { return test_.sizes[dim] != 1; });
      offer_order(order,
                  "innermost, a size-1 dim needs no large stride, and the memory is the same");
    }
    const auto under = [](Profile profile) {
      return [profile](Case& fixed) { fixed.profile = profile; };
    };
    if (!offer(false, "use a 64-bit build, or split the tensor", under(Profile::Portable))) {
      offer(false, "use ATen mode, whose sizes and strides have 64 bits, or split the tensor",
            under(Profile::Aten));
    }
  }

  void fix_rank() {
    offer(false, "squeeze out the dims of size 1", [](Case& fixed) {
      if (!fixed.dim_order.empty()) return;
      for (std::size_t dim = fixed.sizes.size(); dim-- > 0;) {
        if (fixed.sizes[dim] != 1) continue;
        fixed.sizes.erase(dim);
        if (!fixed.strides.empty()) fixed.strides.erase(dim);
      }
    });
  }

  std::vector<Fix> take() { return std::move(fixes_); }

 private:
  static void fit_buffer(Case& test) {
    if (!test.buffer_bytes) return;
    if (const auto spec = resolve_op(test)) test.buffer_bytes = spec->span_bytes;
  }

  Case test_;
  const Audience& audience_;
  std::vector<Fix> fixes_;
};

}  // namespace

Result<TensorSpec> check_op_layout(const Case& test) {
  const auto spec = resolve_op(test);
  LAYOUTCHECK_TRY(spec);
  const std::int64_t held = test.buffer_bytes.value_or(spec->span_bytes);
  const bool may_be_longer = test.op == Op::FromBlob || test.op == Op::View;
  if (may_be_longer ? held < spec->span_bytes : held != spec->span_bytes) {
    return refuse(Reason::BufferSize, held, spec->span_bytes);
  }
  return spec;
}

bool suits_model(const Case& test, const Audience& audience) {
  const auto spec = check_op_layout(test);
  return spec &&
         (audience.model_input == nullptr ||
          fit_input(spec->layout, test.dtype_or_default(), *audience.model_input, audience.binding)
              .problems.empty());
}

bool troubles_kernels(const Case& test, const TensorSpec& spec) {
  return (test.profile == Profile::Portable || test.profile == Profile::Portable32) &&
         test.then.empty() &&
         (!is_exhaustive(spec.layout) || !is_conventional(spec.layout.dim_order));
}

std::vector<Fix> suggest_fixes(const Case& test, const Result<TensorSpec>& status,
                               const std::optional<Anatomy>& anatomy, const Audience& audience) {
  Fixer fixer(test, audience);
  if (status) {
    if (!anatomy || !test.then.empty()) return {};
    if (audience.model_input == nullptr) {
      if (troubles_kernels(test, *status)) fixer.fix_for_kernels(*anatomy);
    } else if (!suits_model(test, audience)) {
      fixer.make_dense(*anatomy);
    }
    return fixer.take();
  }
  if (test.storage_offset != 0) fixer.fix_offset();
  switch (status.error().reason) {
    case Reason::StrideMismatch:
    case Reason::NegativeStride:
      if (anatomy) fixer.fix_strides(*anatomy);
      break;
    case Reason::BufferSize:
    case Reason::OutOfBounds: fixer.fix_buffer(status.error()); break;
    case Reason::ValueRange:
    case Reason::NumelOverflow:
    case Reason::StrideOverflow:
    case Reason::NbytesOverflow: fixer.fix_widths(anatomy); break;
    case Reason::RankLimit: fixer.fix_rank(); break;
    case Reason::DimOrderLength:
    case Reason::DimOrderInvalid:
    case Reason::DimOrderMismatch:
      fixer.offer(false,
                  test.strides.empty() ? "leave out the dim order, if the data is row-major"
                                       : "leave out the dim order: the strides give it",
                  [](Case& fixed) { fixed.dim_order.clear(); });
      break;
    case Reason::StridesLength:
      fixer.offer(false, "give one stride for each dim, or none if the data is dense",
                  [](Case& fixed) { fixed.strides.clear(); });
      break;
    default: break;
  }
  return fixer.take();
}

}  // namespace layoutcheck
