#include "layoutcheck/explain/fixes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "layoutcheck/tensor/tensor.h"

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
  explicit Fixer(Case test) : test_(std::move(test)) { test_.then.clear(); }

  template <class Change>
  bool offer(bool copies, std::string advice, const Change& change) {
    Case fixed = test_;
    change(fixed);
    if (fixed == test_ || find_flaw(fixed) || !check_op_layout(fixed)) return false;
    fixes_.push_back({std::move(advice), copies, std::move(fixed)});
    return true;
  }

  bool offer_order(const Dims& order, std::string_view why) {
    return offer(false, fmt::format("pass dim_order {}: {}", order, why),
                 [&](Case& fixed) { fixed.dim_order = order; });
  }

  void fix_strides(const Anatomy& anatomy, Dims order) {
    if (order.size() != test_.sizes.size() || std::ranges::is_sorted(order)) order.clear();
    if (anatomy.flaws.empty()) {
      const bool is_tie = test_.dim_order.empty();
      if (offer_order(anatomy.dim_order,
                      is_tie ? "equal strides do not say which dim is outer, and .contiguous() "
                               "would change nothing"
                             : "the strides are dense in that order, and not in the given one")) {
        return;
      }
    }
    fix_byte_strides();
    const auto has = [&](Trait trait) { return std::ranges::count(anatomy.traits, trait) > 0; };
    std::string advice = fmt::format(
        "call {} first; writes to the copy no longer reach the parent tensor", packing_call(order));
    if (has(Trait::Reversed)) {
      advice =
          "copy it first, with np.ascontiguousarray(a) or torch.flip: no tensor has a negative "
          "stride";
      if (!order.empty()) advice += ". Then call " + packing_call(order);
    } else if (has(Trait::Empty)) {
      advice =
          "leave the strides out: the tensor has no elements, so .contiguous() would change "
          "nothing";
    }
    offer(!has(Trait::Empty), advice, [&](Case& fixed) {
      const bool is_view = fixed.op == Op::View;
      if (is_view) fixed.op = Op::FromBlob;
      fixed.dim_order = order;
      fixed.strides.clear();
      fixed.storage_offset = 0;
      fit_buffer(fixed);
    });
    offer(false,
          R"(keep the strides in a view ("op": "view"), if the code that reads it honours strides)",
          [](Case& fixed) { fixed.op = Op::View; });
  }

  void fix_byte_strides() {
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
  std::vector<Fix> fixes_;
};

}  // namespace

std::string packing_call(const Dims& order) {
  if (std::ranges::is_sorted(order)) return ".contiguous()";
  if (order == channels_last_order(order.size())) {
    return fmt::format(".contiguous(memory_format=torch.channels_last{})",
                       order.size() == 5 ? "_3d" : "");
  }
  Dims back = order;
  for (std::int64_t place = 0; place < std::ssize(order); ++place) {
    back[place] = std::ranges::find(order, place) - order.begin();
  }
  return fmt::format(".permute({}).contiguous().permute({})", fmt::join(order, ", "),
                     fmt::join(back, ", "));
}

Status check_op_layout(const Case& test) {
  const auto spec = resolve_op(test);
  LAYOUTCHECK_TRY(spec);
  const std::int64_t held = test.buffer_bytes.value_or(spec->span_bytes);
  const bool may_be_longer = test.op == Op::FromBlob || test.op == Op::View;
  if (may_be_longer ? held < spec->span_bytes : held != spec->span_bytes) {
    return refuse(Reason::BufferSize, held, spec->span_bytes);
  }
  return {};
}

std::vector<Fix> suggest_fixes(const Case& test, const std::optional<Anatomy>& anatomy,
                               const Dims& wanted_order) {
  Fixer fixer(test);
  const Status status = check_op_layout(test);
  if (status) {
    const Dims order = resolve_op(test).value().layout.dim_order;
    const auto is_conventional = [](const Dims& dims) {
      return std::ranges::is_sorted(dims) || dims == channels_last_order(dims.size());
    };
    if (anatomy && !is_conventional(order) && is_conventional(anatomy->dim_order)) {
      fixer.offer_order(anatomy->dim_order,
                        fmt::format("it is the same memory as {}, which kernels refuse, and "
                                    ".contiguous() would change nothing",
                                    order));
    }
    return fixer.take();
  }
  switch (status.error().reason) {
    case Reason::StrideMismatch:
    case Reason::NegativeStride:
      if (anatomy) fixer.fix_strides(*anatomy, wanted_order);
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
