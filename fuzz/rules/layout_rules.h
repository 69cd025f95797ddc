#pragma once

#include <cstdint>
#include <expected>
#include <optional>

#include "fuzz/rules/hazard.h"
#include "layoutcheck/model/profile.h"
#include "layoutcheck/model/reason.h"
#include "reference/shapes.h"

namespace layoutcheck {

/// A choice that the rules leave to a target. By default it takes none, as our library does.
struct Leeway {
  std::optional<std::size_t> refuses_wrap_at{};  ///< The call at which it refuses a wrapped stride.
  bool avoids_order_hazards = false;
  Dims preferred_order{};             ///< The order to try first where the target has to infer one.
  bool accepts_lossy_values = false;  ///< The casts and fills that ExecuTorch lets through.
};

/// A layout that the rules have checked. If they refuse it, only `refusal` and the hazard are set.
struct CheckedLayout {
  std::optional<Reason> refusal;
  Dims dim_order;
  Dims strides;
  std::int64_t numel = 0;
  std::int64_t nbytes = 0;
  std::size_t mismatched_dim = 0;  ///< For `stride-mismatch`.
  bool strides_wrap = false;
  std::optional<Hazard> order_hazard;
  bool took_leeway = false;
};

/// The checks in which the calls that make a dense tensor differ.
struct DenseCall {
  enum class Buffer : std::uint8_t { Unchecked, AtLeast, Exact };

  Buffer buffer = Buffer::Unchecked;
  bool refuses_wrap = false;
};

/// ExecuTorch's rules for one layout. Every stride, count and bound comes from ATen: `aten` is what
/// PyTorch makes of the same request.
class LayoutRules {
 public:
  LayoutRules(Profile profile, const Leeway& leeway)
      : profile_(profile), limits_(limits_of(profile)), leeway_(leeway) {}

  void check_dense(const reference::Request& request, const reference::AtenLayout& aten,
                   DenseCall call, CheckedLayout& layout) const;
  void check_view(const reference::Request& request, const reference::AtenLayout& aten,
                  CheckedLayout& layout) const;
  /// The element count, or why the sizes have none.
  std::expected<std::int64_t, Reason> count(IntList sizes) const;

 private:
  std::optional<Reason> check_arguments(const reference::Request& request,
                                        const reference::AtenLayout& aten,
                                        CheckedLayout& layout) const;
  std::optional<Reason> check_in_order(const reference::Request& request,
                                       const reference::AtenLayout* same_order, DenseCall call,
                                       CheckedLayout& layout) const;
  void try_other_orders(const reference::Request& request, DenseCall call,
                        CheckedLayout& layout) const;
  bool count_fits(IntList sizes, std::optional<std::int64_t> product) const;
  bool moves_size1_dims(const reference::Request& request, CheckedLayout& layout) const;

  Profile profile_;
  ProfileLimits limits_;
  const Leeway& leeway_;
};

/// Whether `copy_` may write to a view that was accepted.
bool allows_destination(IntList sizes, const CheckedLayout& view);

/// A dim order without the dims of size 1.
Dims without_size1_dims(IntList dim_order, IntList sizes);

}  // namespace layoutcheck
