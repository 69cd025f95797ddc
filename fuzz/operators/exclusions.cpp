#include "fuzz/operators/exclusions.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <ranges>

namespace layoutcheck {
namespace {

struct Exclusion {
  std::string_view reason;
  std::string_view operators;
};

// Only what may rightly depend on the layout belongs here. A kernel that is wrong is a finding.
constexpr auto kExclusions = std::to_array<Exclusion>({
    {"it reads or reports strides, offsets or storage",
     "as_strided* _reshape_alias* slice_inverse stride sym_stride storage_offset "
     "sym_storage_offset "
     "is_contiguous sym_is_contiguous "
     "is_strides_like_format is_non_overlapping_and_dense is_set_to _has_same_storage_numel "
     "_debug_has_internal_overlap "
     "set set_ set_data resize resize_as _resize_output* _new_zeros_with_same_feature_meta "
     "_nested_*"},
    {"it opens or creates a file", "from_file save"},
    {"it leaves its result uninitialised", "empty* new_empty* _empty*"},
    {"it makes or takes an opaque handle or a packed format",
     "fbgemm_pack* _dyn_quant_* quantized_*_cell _convert_weight* _wrapped_linear_prepack"},
    {"it may return the LU factors of the transposed matrix",
     "_linalg_det _linalg_slogdet _linalg_solve_ex"},
    {"it tests PyTorch itself, or only prints or asserts",
     "_test_* _foobar _print _assert* _functional_assert* _cufft_*"},
});

constexpr std::string_view kPickAmongTies =
    "argmax argmin argsort max min sort topk kthvalue median nanmedian mode cummax cummin "
    "_cummax_helper _cummin_helper "
    "*max_pool* _embedding_bag* embedding_bag";

constexpr std::string_view kWriteByIndex =
    "index_put* _index_put_impl* _unsafe_index_put index_copy* put put_ max_unpool* scatter "
    "scatter_";

// An in-place form has the name of its operator and a `_`.
constexpr std::string_view kOnlyMove =
    "*_copy *_pad?d constant_pad_nd pad _pad_* *_scatter alias clone contiguous copy "
    "_copy_from* *_dim_order et_view et_copy_index cat concat concatenate *stack block_diag flip "
    "fliplr flipud roll rot90 repeat repeat_interleave tile permute transpose t movedim moveaxis "
    "swapaxes swapdims reshape view flatten unflatten ravel squeeze unsqueeze expand broadcast_to "
    "narrow select slice split* chunk unbind unfold diag diagonal diag_embed diagflat tril triu "
    "im2col *shuffle gather take take_along_dim index _unsafe_index index_select index_fill "
    "index_put _index_put_impl _unsafe_index_put put scatter.src scatter.value scatter.src_out "
    "scatter.value_out scatter_.src scatter_.value masked_fill masked_select where fill zero "
    "embedding upsample_nearest?d _upsample_nearest_exact?d max min amax amin aminmax maximum "
    "minimum fmax fmin cummax cummin sort msort topk kthvalue median mode *max_pool?d "
    "max_pool?d_with_indices max_unpool?d neg negative relu sign";

constexpr std::string_view kConvolve = "*conv conv?d* *conv_* *conv?d* *convolution*";

constexpr std::string_view kOnlyAddAndMultiply =
    "add sub rsub mul sum nansum cumsum prod cumprod trace dot vdot inner outer mv mm bmm matmul "
    "addmv addr addmm addbmm baddbmm linear bilinear tensordot kron scatter_add index_add col2im";

bool matches_in_any_form(const std::string& name, std::string_view globs) {
  std::string functional = name.substr(0, name.find('.'));
  if (functional.ends_with('_')) functional.pop_back();
  return matches_any(name, globs) || matches_any(functional, globs);
}

}  // namespace

bool matches_any(std::string_view name, std::string_view globs) {
  const std::string whole(name.substr(name.rfind(':') + 1));
  const std::string bare = whole.substr(0, whole.find('.'));
  return std::ranges::any_of(globs | std::views::split(' '), [&](const auto& letters) {
    const std::string_view glob(letters);
    const std::string& form = glob.contains('.') ? whole : bare;
    return glob.find_first_of("*?") != std::string_view::npos
               ? fnmatch(std::string(glob).c_str(), form.c_str(), 0) == 0
               : glob == form;
  });
}

void classify(Operator& op) {
  const auto is_tensor = [](const reference::Parameter& parameter) {
    return parameter.type == reference::ParameterType::Tensor;
  };
  if (std::ranges::none_of(op.schema.args, is_tensor) && op.schema.out.empty()) {
    op.exclusion = "it takes no tensor";
  } else if (op.schema.is_random) {
    op.exclusion = "it is random";
  } else if (op.schema.changes_metadata) {
    op.exclusion = "it changes its input's layout in place";
  } else if (!op.schema.in_aten && !op.name().starts_with("dim_order_ops::") &&
             !op.name().starts_with("executorch_prim::")) {
    return;
  }
  for (const Exclusion& exclusion : kExclusions) {
    if (op.exclusion.empty() && matches_any(op.name(), exclusion.operators)) {
      op.exclusion = exclusion.reason;
    }
  }
  op.picks_among_ties = matches_any(op.name(), kPickAmongTies);
  op.jumps_when_singular = matches_any(op.name(), "*logdet");
  op.interpolates = matches_any(op.name(), "*upsample*") && !matches_any(op.name(), "*nearest*");
  op.convolves = matches_any(op.name(), kConvolve);
  op.only_moves = matches_in_any_form(op.name(), kOnlyMove);
  op.only_adds_and_multiplies = op.convolves || matches_in_any_form(op.name(), kOnlyAddAndMultiply);
  op.multiplies_all = matches_any(op.name(), "prod");
  op.needs_unique_indices = matches_any(op.name(), kWriteByIndex);
}

}  // namespace layoutcheck
