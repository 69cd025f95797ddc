#pragma once

#include <cstdint>
#include <expected>
#include <optional>

#include "fuzz/grade/grade.h"
#include "layoutcheck/model/profile.h"
#include "reference/shapes.h"

namespace layoutcheck {

/// The freedom that a hazard gives a target. By default there is none.
struct Leeway {
  std::optional<std::size_t> refuses_wrap_at{};  ///< The step at which it refuses a wrapped stride.
  bool avoids_order_hazards = false;
  Dims preferred_order{};  ///< Where it infers an order, and this one will do.
};

/// What the rules and PyTorch each say of one layout.
struct Ruling {
  std::optional<Reason> refusal;
  Dims dim_order;
  Dims strides;
  std::int64_t numel = 0;
  std::int64_t nbytes = 0;
  bool strides_wrap = false;
  std::optional<Hazard> order_hazard;
  bool took_leeway = false;
  reference::Answer pytorch;
};

/// How a dense call treats what the others do not check.
struct DenseCall {
  enum class Buffer : std::uint8_t { Unchecked, AtLeast, Exact };

  Buffer buffer = Buffer::Unchecked;
  bool refuses_wrap = false;
};

/// The layout rules that PyTorch lacks, stated over ATen's answers. No stride, count or bound is
/// computed here.
class LayoutPolicy {
 public:
  LayoutPolicy(reference::Shapes& shapes, Profile profile, const Leeway& leeway)
      : shapes_(shapes), profile_(profile), limits_(limits_of(profile)), leeway_(leeway) {}

  void rule_dense(const reference::Request& request, DenseCall call, Ruling& ruling);
  void rule_view(const reference::Request& request, Ruling& ruling);
  /// The element count, or why the sizes have none.
  std::expected<std::int64_t, Reason> count(IntList sizes);
  /// Whether `copy_` may write to a view that was accepted.
  bool allows_destination(IntList sizes, const Ruling& view);

 private:
  std::optional<Reason> check_arguments(const reference::Request& request, Ruling& ruling) const;
  std::optional<Reason> check_in_order(const reference::Request& request, DenseCall call,
                                       Ruling& ruling);
  void try_other_orders(const reference::Request& request, DenseCall call, Ruling& ruling);
  bool count_fits(IntList sizes, std::optional<std::int64_t> product) const;
  bool moves_size1_dims(const reference::Request& request, Ruling& ruling) const;

  reference::Shapes& shapes_;
  Profile profile_;
  ProfileLimits limits_;
  const Leeway& leeway_;
};

/// Row-major or channels-last, if `order` is neither yet differs from one only in where size-1
/// dims stand.
std::optional<Dims> conventional_twin(IntList sizes, const Dims& order);

}  // namespace layoutcheck
