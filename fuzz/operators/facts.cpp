#include "fuzz/operators/facts.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <ranges>

namespace layoutcheck {
namespace {

// A user's operator may share its name with one of ATen's, so patterns apply only to ATen's and
// ExecuTorch's own namespaces, unless they name one.
struct Row {
  std::string_view operators;
  /// Some of the arguments as `name=value`, for an operator whose arguments must agree in ways that
  /// random ones seldom do. docs/operators.md has the notation. A call uses one of its hints.
  std::string_view hint{};
  std::optional<Fact> fact{};
  std::string_view exclusion{};
  std::string_view schema{};
};

constexpr Row fact(Fact fact, std::string_view operators) { return {operators, {}, fact}; }

// Only what may rightly depend on the layout is excluded. A kernel that is wrong is a finding.
constexpr Row excluded(std::string_view reason, std::string_view operators) {
  return {.operators = operators, .exclusion = reason};
}

// ATen lacks such an operator, so its hint gives the outputs too.
constexpr Row own(std::string_view schema, std::string_view hint) {
  return {.operators = schema.substr(0, schema.find('(')), .hint = hint, .schema = schema};
}

constexpr std::string_view kQuantized =
    " quant_min=-128 quant_max=127 dtype=int8 out_dtype=null eps=0.001";

// clang-format off
constexpr auto kRows = std::to_array<Row>({
    excluded("it reads or reports strides, offsets or storage",
     "as_strided* _reshape_alias* slice_inverse stride sym_stride storage_offset sym_storage_offset is_contiguous sym_is_contiguous is_strides_like_format "
     "is_non_overlapping_and_dense is_set_to _has_same_storage_numel _debug_has_internal_overlap set set_ set_data resize resize_as _resize_output* "
     "_new_zeros_with_same_feature_meta _nested_* is_conj is_neg _fused_sdp_choice _has_compatible_shallow_copy_type"),
    excluded("it opens or creates a file", "from_file save"),
    excluded("it leaves its result uninitialised", "empty* new_empty* _empty*"),
    excluded("it makes or takes an opaque handle or a packed format",
     "fbgemm_pack* _dyn_quant_* quantized_*_cell _convert_weight* _wrapped_linear_prepack mkldnn_rnn_layer_backward"),
    excluded("the outputs that it saves for its backward depend on the layout", "_linalg_slogdet _embedding_bag.out _embedding_bag_forward_only.out"),
    excluded("it tests PyTorch itself, or only prints or asserts",
     "_test_* _foobar _print _assert* _functional_assert* _cufft_*"),

    fact(Fact::PicksAmongTies, "argmax argmin argsort max min sort topk kthvalue median nanmedian mode cummax cummin _cummax_helper _cummin_helper *max_pool* "
         "_embedding_bag* embedding_bag"),
    fact(Fact::GivesOnlyIndices, "arg*"),
    fact(Fact::WritesByIndex, "index_put* _index_put_impl* _unsafe_index_put index_copy* put put_ max_unpool* scatter scatter_"),
    fact(Fact::JumpsWhenSingular, "*logdet"),
    fact(Fact::HasManyAnswers, "linalg_eig *linalg_eigvals"),
    fact(Fact::MultipliesAll, "prod"),
    fact(Fact::KeepsRunningMean, "var std *layer_norm"),
    fact(Fact::ExpandsSquares, "cdist _cdist_forward _euclidean_dist"),
    fact(Fact::SumsAll, "fft_*fft? fft_*fft _fft_* *stft"),
    fact(Fact::SavesForBackward, "_linalg_det _linalg_solve_ex embedding_bag _embedding_bag _embedding_bag_forward_only"),
    fact(Fact::Upsamples, "*upsample*"),
    fact(Fact::TakesNearest, "*nearest*"),
    fact(Fact::Convolves, "*conv conv?d* *conv_* *conv?d* *convolution*"),
    fact(Fact::OnlyAddsAndMultiplies, "*conv conv?d* *conv_* *conv?d* *convolution*"),
    fact(Fact::OnlyAddsAndMultiplies, "add sub rsub mul sum nansum cumsum prod cumprod trace dot vdot inner outer mv mm bmm matmul addmv addr addmm addbmm baddbmm linear bilinear "
         "tensordot kron scatter_add index_add col2im"),
    fact(Fact::OnlyMoves, "*_copy *_pad?d constant_pad_nd pad _pad_* *_scatter alias clone contiguous copy _copy_from* *_dim_order et_view et_copy_index cat concat "
         "concatenate *stack block_diag flip fliplr flipud roll rot90 repeat repeat_interleave tile permute transpose t movedim moveaxis swapaxes "
         "swapdims reshape view flatten unflatten ravel squeeze unsqueeze expand broadcast_to narrow select slice split* chunk unbind unfold diag "
         "diagonal diag_embed diagflat tril triu im2col *shuffle gather take take_along_dim index _unsafe_index index_select index_fill index_put "
         "_index_put_impl _unsafe_index_put put scatter.src scatter.value scatter.src_out scatter.value_out scatter_.src scatter_.value masked_fill "
         "masked_select where fill zero embedding upsample_nearest?d _upsample_nearest_exact?d max min amax amin aminmax maximum minimum fmax fmin "
         "cummax cummin sort msort topk kthvalue median mode *max_pool?d max_pool?d_with_indices max_unpool?d neg negative relu sign"),
    fact(Fact::PassesOnNan, "sum mean nansum cumsum prod cumprod mm bmm addmm matmul linear convolution conv?d *softmax logsumexp *avg_pool?d argmax argmin "
         "any all var std native_layer_norm layer_norm _native_batch_norm_legit_no_training glu gelu hardtanh leaky_relu elu hardswish hardsigmoid"),
    fact(Fact::MultipliesMatrices, "*mm *mm_ _addmm_activation *matmul linear"),
    fact(Fact::MultipliesMatrices, "quantized_decomposed::mixed_*"),
    fact(Fact::IsCubic, "linalg_* _linalg_* *cholesky* *lu_* svd qr geqrf or?qr *inverse *det matrix_* *dist* *attention* _transformer_* *linear bilinear "
         "*lstm* *gru* *rnn* tensordot inner einsum cov corrcoef triangular_solve nuclear_norm chain_matmul isin unique_dim* *margin_loss* *ctc_loss* conv_tbc*"),
    fact(Fact::IsInternal, "_* copy *_backward* *_forward *_jvp *_functional native_* mkldnn_* slow_conv* thnn_* fbgemm_* choose_qparams* *_with_indices "
         "grid_sampler_?d fused_moving_avg_obs_fake_quant *_cachemask rrelu_with_noise*"),

    fact(Fact::Scatters, "*::*scatter*"),
    fact(Fact::Broadcasts, "*::*expand* *::*broadcast*"),
    fact(Fact::Permutes, "*::*permute*"),
    fact(Fact::Pads, "*::*_pad*"),
    fact(Fact::Normalizes, "*::*norm*"),
    fact(Fact::Shifts, "*::*shift*"),
    fact(Fact::Concatenates, "*::*cat*"),
    fact(Fact::Embeds, "*::*embedding*"),
    fact(Fact::PoolsMaxima, "*::*max_pool*"),
    fact(Fact::AveragesVolumes, "*::*avg_pool3d*"),
    fact(Fact::NeedsTargetLikeInput, "*::*binary_cross_entropy*"),
    fact(Fact::NeedsMatrix, "_pdist_*"),

    fact(Fact::ChangesLayout, "conv?d conv_transpose1d conv_transpose2d max_pool1d max_pool2d avg_pool2d adaptive_avg_pool2d batch_norm prelu upsample_bilinear2d.vec "
         "upsample_nearest2d.vec"),
    fact(Fact::IsCommon, "conv1d conv2d max_pool2d avg_pool2d batch_norm upsample_bilinear2d.vec softmax.int mean.dim amax cat constant_pad_nd linear bmm add.Tensor "
         "sub.Tensor mul.Tensor div.Tensor maximum relu sigmoid gelu hardswish hardtanh permute transpose.int slice.Tensor reshape unsqueeze"),
    fact(Fact::InPrograms, "conv?d conv_transpose1d conv_transpose2d max_pool1d max_pool2d avg_pool2d adaptive_avg_pool2d batch_norm prelu upsample_bilinear2d.vec "
         "upsample_nearest2d.vec "
         "softmax.int log_softmax.int mean.dim sum.dim_IntList amax max.dim var.correction cumsum cat stack flip roll constant_pad_nd reflection_pad2d "
         "layer_norm group_norm pixel_shuffle pixel_unshuffle index_select gather repeat glu tril linear matmul bmm add.Tensor sub.Tensor mul.Tensor div.Tensor "
         "maximum minimum where.self masked_fill.Scalar slice_scatter select_scatter "
         "relu sigmoid tanh gelu hardswish leaky_relu hardtanh elu silu abs neg exp sin sqrt rsqrt floor pow.Tensor_Scalar clone "
         "permute transpose.int slice.Tensor select.int unsqueeze squeeze.dim expand reshape view flatten.using_ints contiguous to.dtype split.Tensor unbind.int "
         "diagonal unfold "
         "add_.Tensor mul_.Tensor copy_ fill_ zero_ relu_ neg_ masked_fill_.Scalar index_fill_.int_Scalar index_put_ index_add_ index_copy_ scatter_.src tril_ cumsum_"),
    fact(Fact::TakesNumber, "add.Tensor sub.Tensor mul.Tensor div.Tensor add_.Tensor sub_.Tensor mul_.Tensor div_.Tensor"),
    fact(Fact::MayCopy, "reshape reshape_as flatten unflatten ravel contiguous to type_as resolve_conj resolve_neg"),
    fact(Fact::IsPlain, "clone neg add.Tensor slice.Tensor select.int fill_.Scalar neg_"),

    fact(Fact::SetsDimOrder, "dim_order_ops::*"),
    fact(Fact::HasOwnOutputOrder, "nonzero.out"),

    {"convolution* _convolution* conv?d slow_conv?d* slow_conv_dilated* _slow_conv2d* thnn_conv2d mkldnn_convolution",
     "input=x[N,C,s] self=x[N,C,s] weight=x[O,C,k] bias=x[O]|null groups=1 transposed=false kernel_size=[k] output_padding=[z] bias_sizes=[O]"},
    {"convolution* conv?d", "input=x[N,2C,s] weight=x[2O,C,k] bias=x[2O]|null groups=2 transposed=false output_padding=[z] bias_sizes=[2O]"},
    {"convolution* conv?d", "input=x[N,C,s] weight=x[C,1,k] bias=x[C]|null groups=C transposed=false output_padding=[z] bias_sizes=[C]"},
    {"slow_conv_transpose*", "always=true self=x[N,C,s] weight=x[C,O,k] bias=x[O]|null kernel_size=[k] output_padding=[z]"},
    {"convolution* conv_transpose?d",
     "input=x[N,C,s] self=x[N,C,s] weight=x[C,O,k] bias=x[O]|null groups=1 transposed=true kernel_size=[k] output_padding=[z] bias_sizes=[O]"},
    {"mm", "self=x[M,K] mat2=x[K,N]"},
    {"addmm* _addmm_activation", "self=x[M,N]|x[N] mat1=x[M,K] mat2=x[K,N]"},
    {"bmm", "self=x[B,M,K] mat2=x[B,K,N]"},
    {"baddbmm* addbmm*", "self=x[B,M,N]|x[M,N] batch1=x[B,M,K] batch2=x[B,K,N]"},
    {"addmv* mv", "self=x[M]|x[M,K] mat=x[M,K] vec=x[K]"},
    {"addr*", "self=x[M,N] vec1=x[M] vec2=x[N]"},
    {"linear", "input=x[<,K] weight=x[N,K] bias=x[N]|null"},
    {"*layer_norm", "input=x[<,C] normalized_shape=[C] weight=x[C]|null bias=x[C]|null"},
    {"*layer_norm", "input=x[<,H,C] normalized_shape=[H,C] weight=x[H,C]|null bias=x[H,C]|null"},
    {"_native_batch_norm_legit.no_stats*", "always=true input=x[N,C,s]|x[2N,C] weight=x[C]|null bias=x[C]|null training=true"},
    {"native_batch_norm* _batch_norm_* batch_norm_backward",
     "always=true input=x[N,C,*] grad_out=x[N,C,*] grad_output=x[N,C,*] weight=x[C] bias=x[C]|null *mean=x[C] *var=x[C]:1:2 save_invstd=x[C]:1:2 "
     "save_var_transform=x[C]:1:2 impl_index=0"},
    {"_transform_bias_rescale_qkv", "always=true qkv=x[B,T,6D] qkv_bias=x[6D] num_heads=1|2"},
    {"_sobol_engine_ff_ _sobol_engine_draw", "always=true self=int64[D]:0:64 quasi=int64[D]:0:64 sobolstate=int64[D,30]:0:64 dimension=D n=1|3 num_generated=0|2"},
    {"ctc_loss _ctc_loss", "always=true log_probs=x[4,1,2C]:-3:0 targets=int64[1,2]:0:2C input_lengths=[4]|int64[1]:4:5 target_lengths=[2]|int64[1]:2:3 blank=0"},
    {"embedding_dense_backward", "always=true grad_output=x[N,D] indices=int64[N]:0:V num_weights=V padding_idx=-1"},
    {"_cholesky_solve_helper", "always=true self=x[N,K] A=x[N,N]:1:2"},
    {"mkldnn_rnn_layer", "always=true input=x[T,N,I] weight0=x[4H,I] weight1=x[4H,H] weight2=x[4H] weight3=x[4H] hx_=x[N,H] cx_=x[N,H] "
     "batch_sizes=[] mode=2 hidden_size=H num_layers=1 has_biases=true bidirectional=false batch_first=false train=false"},
    {"_thnn_differentiable_gru_cell_backward", "always=true grad_hy=x[N,H] *gates=x[N,3H] hx=x[N,H] *bias=x[3H]"},
    {"_thnn_differentiable_lstm_cell_backward", "always=true grad_hy=x[N,H] grad_cy=x[N,H] *gates=x[N,4H] *bias=x[4H] cx=x[N,H] cy=x[N,H]"},
    {"_segment_reduce_backward", "always=true grad=x[2,K] output=x[2,K] data=x[4,K] lengths=int64[2]:2:3 offsets=null axis=0"},
    {"binary_cross_entropy_backward", "always=true grad_output=x[*] self=x[*]:0:1 target=x[*]:0:1 weight=x[*]|null reduction=0"},
    {"_remove_batch_dim", "always=true self=x[*] level=1 batch_size=2 out_dim=0|1"},
    {"native_group_norm_backward", "always=true grad_out=x[N,2G,H,W] input=x[N,2G,H,W] mean=x[N,G] rstd=x[N,G]:1:2 weight=x[2G] N=N C=2G HxW=HW group=G"},
    {"*group_norm", "input=x[N,2G,H,W] weight=x[2G]|null bias=x[2G]|null N=N C=2G HxW=HW group=G|1|2 num_groups=G|2"},
    {"grid_sampler*", "input=x[N,C,H,W] grid=x[N,P,Q,2]:-1:1 interpolation_mode=0|1|2 padding_mode=0|1|2"},
    {"grid_sampler*", "input=x[N,C,D,H,W] grid=x[N,P,Q,R,3]:-1:1 interpolation_mode=0|1 padding_mode=0|1|2"},
    {"pixel_shuffle", "self=x[N,4C,H,W]|x[B,N,4C,H,W]|x[4C,H,W] upscale_factor=2"},
    {"pixel_unshuffle", "self=x[N,C,2H,2W]|x[B,N,C,2H,2W]|x[C,2H,2W] downscale_factor=2"},
    {"cdist _cdist_forward _euclidean_dist", "x1=x[<,P,M] x2=x[<,R,M] p=0.5|1.0|2.0|3.0"},
    {"view_as_real* _fft_c2c", "self=complex64[<,K] dim=[L]"},
    {"_fft_c2r", "always=true self=complex64[<,3] dim=[L] last_dim_size=4|5"},
    {"_convert_indices_from_coo_to_csr", "always=true self=int64[1]:0:3|int64[2]:1:2 size=4"},
    {"_convert_indices_from_csr_to_coo", "always=true crow_indices=int64[2]:0:1 col_indices=int64[0]"},
    {"_cum???_helper", "always=true self=x[*] values=x[*] indices=int64[*] dim=0|L"},
    {"_fused_adam* _fused_adagrad* _fused_sgd* _amp_foreach*", "always=true self={x[*]} grads={x[*]} momentum_buffer_list={x[*]} exp_avgs={x[*]} *exp_avg_sqs={x[*]:0:2} state_sums={x[*]:0:2} state_steps={float32[]:1:3} "
     "grad_scale=null|float32[]:1:2 found_inf=float32[]:0:1|null"},
    {"*_weight_norm_interface*", "always=true v=x[N,C] g=x[N,1] grad_w=x[N,C] saved_v=x[N,C] saved_g=x[N,1] saved_norms=x[N,1]:1:2 dim=0"},
    {"_cdist_backward", "always=true grad=x[B,P,R] x1=x[B,P,M] x2=x[B,R,M] cdist=x[B,P,R]:1:2"},
    {"_pdist_backward", "always=true grad=x[3] self=x[3,M] pdist=x[3]:1:2"},
    {"*softmax_backward*", "always=true grad_output=x[*] output=x[*]:-1:0 mask=bool[*]"},
    {"cumprod_backward", "always=true grad=x[*] input=x[*] output=x[*] dim=0|L"},
    {"unfold_backward", "always=true grad_in=x[N,2,2] input_sizes=[N,4] dim=1 size=2 step=2"},
    {"_compute_linear_combination", "always=true input=x[K,<] coefficients=x[N,K]"},
    {"embedding", "weight=x[V,D] indices=int64[<]:0:V padding_idx=-1"},
    {"masked_scatter*", "self=x[*] mask=bool[*] source=x[2,*]"},
    {"repeat_interleave.Tensor*", "repeats=int64[N]:0:3 output_size=null"},
    {"bucketize searchsorted", "boundaries=sorted[K] sorted_sequence=sorted[K] sorter=null"},
    {"select_scatter", "self=x[<,K] src=x[<] dim=L index=0"},
    {"slice_scatter", "self=x[<,2K] src=x[<,K] dim=L start=0|1 end=null step=2"},
    {"split_with_sizes*", "self=x[<,2K] split_sizes=[K,K] dim=L"},
    {"split_with_sizes*", "self=x[N,3,s] split_sizes=[1,2] dim=1"},
    {"index_put* _index_put_impl* _unsafe_index_put", "self=x[4K,<] indices={int64[K]:0:4K} values=x[K,<]|x[<]"},
    {"index_put*", "self=x[N,4K,H,W] indices={null,int64[K]:0:4K} values=x[N,K,H,W]"},
    {"index_reduce*", "always=true self=x[<,4K] dim=L index=int64[K]:0:4K source=x[<,K]"},
    {"index_add* index_copy*", "self=x[<,4K] dim=L index=int64[K]:0:4K source=x[<,K]"},
    {"scatter*", "self=x[<,4K] dim=L index=int64[<,1]:0:4K src=x[<,1]"},
    {"max_unpool*", "self=x[N,1,k] indices=int64[N,1,k]:0:25 output_size=[5,5]|[3,3,3]"},
    {"nll_loss nll_loss_forward nll_loss_nd multi_margin_loss", "self=x[N,C] target=int64[N]:0:C weight=x[C]:0:2|null ignore_index=-100"},
    {"nll_loss2d nll_loss2d_forward", "self=x[N,C,H,W] target=int64[N,H,W]:0:C weight=x[C]:0:2|null ignore_index=-100"},
    {"multilabel_margin_loss multilabel_margin_loss_forward", "self=x[N,C] target=int64[N,C]:0:C"},
    {"col2im", "self=x[N,4C,4] output_size=[3,3] kernel_size=[2,2] dilation=[1,1] padding=[0,0] stride=[1,1]"},
    {"fractional_max_pool?d", "self=x[N,C,5,5]|x[N,C,5,5,5] kernel_size=[k] output_size=[k] random_samples=x[N,C,2]:0:1|x[N,C,3]:0:1"},
    {"adaptive_max_pool2d_backward fractional_max_pool2d_backward",
     "grad_output=x[N,C,2,2] self=x[N,C,3H,3W] kernel_size=[2,2] output_size=[2,2] indices=int64[N,C,2,2]:0:9HW"},
    {"adaptive_max_pool3d_backward fractional_max_pool3d_backward",
     "grad_output=x[N,C,2,2,2] self=x[N,C,3,3,3W] kernel_size=[2,2,2] output_size=[2,2,2] indices=int64[N,C,2,2,2]:0:27W"},
    {"*dropout *dropout_", "always=true p=0.5 train=false"},
    {"rrelu*", "always=true self=x[*] noise=x[*] training=false"},
    {"bernoulli.p bernoulli.float_out bernoulli_.float", "always=true p=0.0|1.0"},
    {"bernoulli.Tensor* bernoulli_.Tensor", "always=true self=x[*] p=float32[*]:1:1"},
    {"bernoulli.out", "always=true self=x[*]:1:1"},
    {"binomial", "always=true count=x[*]:3:3 prob=x[*]:1:1"},
    {"poisson", "always=true self=x[*]:0:0"},
    {"normal_ normal_functional normal.out normal.Tensor_float* normal.float_float*", "always=true std=0.0"},
    {"normal.Tensor_Tensor* normal.float_Tensor*", "always=true std=x[*]:0:0"},
    {"uniform*", "always=true from=1.5 to=1.5"},
    {"random.from* random.to* random_.from random_.to randint*", "always=true from=0 to=1 low=0 high=1|1|int64[]:1:2 size=[*]"},
    {"cauchy* log_normal*", "always=true sigma=1.0e-30 std=1.0e-30 median=1.5"},
    {"exponential*", "always=true self=float32[*] lambd=1.0e60"},
    {"multinomial", "always=true self=x[N,1]:1:2 num_samples=1"},
    {"_philox_*", "self=x[*] key=uint64[2]:0:99|uint64[N,2]:0:99 data=1|uint64[]:0:99"},
    {"*scaled_dot_product_attention* _scaled_dot_product_flash_attention_for_cpu",
     "always=true query=x[N,B,T,D] key=x[N,B,S,D] value=x[N,B,S,D] attn_mask=null|x[T,S]|x[N,B,T,S] dropout_p=0.0 dropout_mask=null"},
    {"_native_multi_head_attention", "always=true query=x[N,T,2E] key=x[N,T,2E] value=x[N,T,2E] embed_dim=2E num_head=2 qkv_weight=x[6E,2E] qkv_bias=x[6E] "
     "proj_weight=x[2E,2E] proj_bias=x[2E] mask=null mask_type=null"},
    {"_transformer_encoder_layer_fwd", "always=true src=x[N,T,2E] embed_dim=2E num_heads=2 qkv_weight=x[6E,2E] qkv_bias=x[6E] proj_weight=x[2E,2E] "
     "proj_bias=x[2E] ffn_weight_1=x[F,2E] ffn_bias_1=x[F] ffn_weight_2=x[2E,F] *_1=x[2E] *_2=x[2E] mask=null mask_type=null"},
    {"rnn_tanh rnn_relu", "always=true input=x[T,N,I] data=x[5,I] batch_sizes=int64[2]{3,2} hx=x[1,N,H]|x[1,3,H] params={x[H,I],x[H,H]} has_biases=false num_layers=1 dropout=0.0 "
     "bidirectional=false batch_first=false"},
    {"gru", "always=true input=x[T,N,I] data=x[5,I] batch_sizes=int64[2]{3,2} hx=x[1,N,H]|x[1,3,H] params={x[3H,I],x[3H,H]} has_biases=false num_layers=1 dropout=0.0 "
     "bidirectional=false batch_first=false"},
    {"lstm", "always=true input=x[T,3,I] data=x[5,I] batch_sizes=int64[2]{3,2} hx={x[1,3,H],x[1,3,H]} params={x[4H,I],x[4H,H]} has_biases=false num_layers=1 dropout=0.0 "
     "bidirectional=false batch_first=false"},
    {"rnn_*_cell", "input=x[N,I] hx=x[N,H] w_ih=x[H,I] w_hh=x[H,H] b_ih=x[H] b_hh=x[H]"},
    {"gru_cell", "input=x[N,I] hx=x[N,H] w_ih=x[3H,I] w_hh=x[3H,H] b_ih=x[3H] b_hh=x[3H]"},
    {"lstm_cell", "input=x[N,I] hx={x[N,H],x[N,H]} w_ih=x[4H,I] w_hh=x[4H,H] b_ih=x[4H] b_hh=x[4H]"},
    {"embedding_bag _embedding_bag _embedding_bag_forward_only", "always=true weight=x[V,D] indices=int64[6]:0:V offsets=int64[3]{0,2,5} mode=0|1|2 "
     "per_sample_weights=null|null|x[6] include_last_offset=false padding_idx=-1"},
    {"_embedding_bag_sparse_backward", "always=true grad=x[2,D] indices=int64[3]:0:V offsets=int64[2]{0,2} offset2bag=int64[3]{0,0,1} bag_size=int64[2]{2,1} "
     "num_weights=V scale_grad_by_freq=false mode=0|1 per_sample_weights=null padding_idx=-1"},
    {"_ctc_loss_backward", "always=true grad=x[1] log_probs=x[4,1,2C]:-3:0 targets=int64[1,2]:0:2C input_lengths=[4]|int64[1]:4:5 target_lengths=[2]|int64[1]:2:3 "
     "neg_log_likelihood=x[1]:1:2 log_alpha=x[1,4,5]:-3:0 blank=0"},
    {"_amp_update_scale*", "always=true self=float32[1]:1:2 growth_tracker=int32[1]:0:3 found_inf=float32[1]:0:0"},
    {"*fused_moving_avg_obs*", "always=true self=float32[N,C] *_on=int64[1]:1:2 running_min=float32[1]:-2:-1 running_max=float32[1]:1:2 scale=float32[1]:1:2 "
     "zero_point=int32[1]:0:1 averaging_const=0.5 quant_min=0 quant_max=255 ch_axis=0 per_row_fake_quant=false"},
    {"*cachemask_tensor_qparams", "self=x[*] scale=float32[1]:0.1:1 zero_point=int32[1]:0:5 fake_quant_enabled=int64[1]:1:2 quant_min=0 quant_max=255"},
    {"quantize_per_tensor", "self=float32[*] tensors={float32[*]} scale=0.25|float32[]:0.1:1 scales=float32[1]:0.1:1 zero_point=3|int64[]:0:5 zero_points=int64[1]:0:5 dtype=quint8|qint8"},
    {"quantize_per_channel _make_per_channel_quantized_tensor", "always=true self=float32[N,C,s]|int8[N,C,s] scales=float64[C]:0.1:1 scale=float64[C]:0.1:1 "
     "zero_points=int64[C]:0:5 zero_point=int64[C]:0:5 axis=1 dtype=qint8"},
    {"choose_qparams_optimized", "always=true input=float32[2K] numel=2K n_bins=8 ratio=0.25 bit_width=4"},
    {"_rowwise_prune", "weight=x[N,C] mask=bool[N] compressed_indices_dtype=int32"},
    {"_weight_int8pack_mm", "always=true self=x[M,32K] mat2=int8[N,32K] scales=x[N]"},
    {"_grouped_mm", "always=true self=x[B,8M,8K] mat2=x[B,8K,8N] offs=null bias=null"},
    {"histogramdd.TensorList_bins _histogramdd_from_bin_tensors", "self=x[N,2] bins={sorted[3],sorted[4]} range=null weight=null|x[N]"},
    {"_pack_padded_sequence* _pad_packed_sequence", "always=true input=x[3,2,D] lengths=int64[2]{3,2} data=x[5,D] grad=x[5,D] input_size=[3,2,D] "
     "batch_sizes=int64[3]{2,2,1} batch_first=false total_length=3"},
    {"_padded_dense_to_jagged_forward", "always=true dense=x[2,3,D] offsets={int64[3]{0,2,5}} total_L=null"},
    {"_reshape_from_tensor", "self=x[2,3,2] shape=int64[2]{3,4}"},
    {"_sobol_engine_initialize_state_ _sobol_engine_scramble_", "always=true self=int64[D,30]:0:64 ltm=int64[D,30,30]:0:2 dimension=D"},
    {"*sparse_coo_tensor* sparse_coo_tensor.indices*", "always=true indices=int64[2,K]:0:4 values=x[K] size=[4,4] sparse_dim=2 dense_dim=0 dtype=null layout=1 is_coalesced=null"},
    {"sparse_cs?_tensor _sparse_cs?_tensor_unsafe", "always=true crow_indices=int64[3]{0,2,3} ccol_indices=int64[3]{0,2,3} *_indices=int64[3]{0,1,1} values=x[3] size=[2,2] dtype=null"},
    {"sparse_bs?_tensor _sparse_bs?_tensor_unsafe", "always=true crow_indices=int64[3]{0,2,3} ccol_indices=int64[3]{0,2,3} *_indices=int64[3]{0,1,1} values=x[3,H,W] size=[2H,2W] dtype=null"},
    {"*sparse_compressed_tensor_unsafe sparse_compressed_tensor", "always=true compressed_indices=int64[3]{0,2,3} plain_indices=int64[3]{0,1,1} values=x[3] size=[2,2] dtype=null layout=2"},
    {"_spdiags", "diagonals=x[2,N] offsets=int64[2]{0,1} shape=[N,N]"},
    {"affine_grid_generator", "theta=x[N,2,3] size=[N,C,H,W]"},
    {"conv_tbc", "self=x[3T,N,C] weight=x[2,C,O] bias=x[O] pad=0|1"},
    {"glu_jvp", "glu=x[<,K] x=x[<,2K] dx=x[<,2K] dim=L"},
    {"l??space.*Tensor*", "start=x[]|1 end=x[]|2"},
    {"trace_backward", "grad=x[] sizes=[M,N]"},
    {"_int_mm", "self=int8[M,K] mat2=int8[K,N]"},
    {"_fake_quantize_learnable_per_channel_affine_backward", "grad=float32[N,C] self=float32[N,C] scale=float32[C]:0.1:1 zero_point=float32[C]:0:5 axis=1 "
     "quant_min=0 quant_max=255"},
    {"any all", "self=bool[*] keepdim=true|true|false"},
    {"tri?_indices", "row=M col=N"},

    // These do not check their arguments either. Recorded calls are all that they get.
    {"_embedding_bag_backward _embedding_bag_dense_backward _embedding_bag_per_sample_weights_backward _scaled_dot_product_flash_attention_for_cpu_backward "
     "nll_loss*_backward *margin_loss_backward", "always=true"},

    {"view.dtype", "dtype=int32|int32|float32|int16|float16|float64|uint8"},
    {"*cross", "self=x[<,3] other=x[<,3] dim=L"},

    own("executorch_prim::et_view.default(Tensor self, int[] size, *, Tensor(a!) out) -> Tensor(a!)", "self=x[<,H,W] size=[<,HW] out=x[<,HW]"),
    own("executorch_prim::et_copy_index.tensor(Tensor(a!) copy_to, Tensor copy_from, int index) -> ()", "copy_to=x[2,<] copy_from=x[<] index=1"),
    own("et_copy::_h2d_copy.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)", ""),
    own("et_copy::_d2h_copy.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)", ""),
    own("dim_order_ops::_empty_dim_order.out(int[] size, *, int[]? dim_order=None, Tensor(a!) out) -> Tensor(a!)", ""),
    own("dim_order_ops::_to_dim_order_copy.out(Tensor self, *, bool non_blocking=False, int[]? dim_order=None, Tensor(a!) out) -> Tensor(a!)",
     "self=x[*] non_blocking=false out=x[*]|float64[*]"),
    own("dim_order_ops::_clone_dim_order.out(Tensor self, *, bool non_blocking=False, int[]? dim_order=None, Tensor(a!) out) -> Tensor(a!)", "non_blocking=false"),
    own("quantized_decomposed::add.out(Tensor a, float a_scale, int a_zero_point, int a_quant_min, int a_quant_max, Tensor b, float b_scale, "
     "int b_zero_point, int b_quant_min, int b_quant_max, float out_scale, int out_zero_point, int out_quant_min, int out_quant_max, *, Tensor(a!) out) -> Tensor(a!)",
     "a=uint8[*] b=uint8[*] out=uint8[*] *scale=0.5 *zero_point=1 *quant_min=0 *quant_max=255"),
    own("quantized_decomposed::choose_qparams.Tensor_out(Tensor input, int quant_min, int quant_max, float eps, ScalarType dtype, *, "
     "Tensor(a!) scale_out, Tensor(b!) zero_point_out) -> (Tensor(a!), Tensor(b!))",
     "input=float32[*] scale_out=float64[1] zero_point_out=int64[1]"),
    own("quantized_decomposed::choose_qparams_per_token_asymmetric.out(Tensor input, ScalarType dtype, *, Tensor(a!) scale_out, "
     "Tensor(b!) zero_point_out) -> (Tensor(a!), Tensor(b!))",
     "input=float32[<,K] scale_out=float64[<,1] zero_point_out=int64[<,1]"),
    own("quantized_decomposed::quantize_per_tensor.out(Tensor input, float scale, int zero_point, int quant_min, int quant_max, "
     "ScalarType dtype, *, Tensor(a!) out) -> Tensor(a!)", "input=float32[*] scale=0.03125 zero_point=3 out=int8[*]"),
    own("quantized_decomposed::quantize_per_tensor.Tensor_out(Tensor input, Tensor scale, Tensor zero_point, int quant_min, int quant_max, "
     "ScalarType dtype, *, Tensor(a!) out) -> Tensor(a!)", "input=float32[*] scale=float64[1]:0.02:0.1 zero_point=int64[1]:0:5 out=int8[*]"),
    own("quantized_decomposed::quantize_per_channel.out(Tensor input, Tensor scales, Tensor zero_points, int axis, int quant_min, int quant_max, "
     "ScalarType dtype, *, Tensor(a!) out) -> Tensor(a!)", "input=float32[N,C,s] scales=float64[C]:0.02:0.1 zero_points=int64[C]:0:5 axis=1 out=int8[N,C,s]"),
    own("quantized_decomposed::quantize_per_token.out(Tensor input, Tensor scales, Tensor zero_points, int quant_min, int quant_max, "
     "ScalarType dtype, *, Tensor(a!) out) -> Tensor(a!)", "input=float32[<,K] scales=float64[<,1]:0.02:0.1 zero_points=int64[<,1]:0:5 out=int8[<,K]"),
    own("quantized_decomposed::dequantize_per_tensor.out(Tensor input, float scale, int zero_point, int quant_min, int quant_max, "
     "ScalarType dtype, *, ScalarType? out_dtype=None, Tensor(a!) out) -> Tensor(a!)", "input=int8[*] scale=0.5 zero_point=3 out=float32[*]"),
    own("quantized_decomposed::dequantize_per_tensor.Tensor_out(Tensor input, Tensor scale, Tensor zero_point, int quant_min, int quant_max, "
     "ScalarType dtype, *, ScalarType? out_dtype=None, Tensor(a!) out) -> Tensor(a!)", "input=int8[*] scale=float64[1]:0.1:1 zero_point=int64[1]:0:5 out=float32[*]"),
    own("quantized_decomposed::dequantize_per_channel.out(Tensor input, Tensor scales, Tensor? zero_points, int axis, int quant_min, int quant_max, "
     "ScalarType dtype, *, ScalarType? out_dtype=None, Tensor(a!) out) -> Tensor(a!)",
     "input=int8[N,C,s] scales=float64[C]:0.1:1|float32[C]:0.1:1 zero_points=int64[C]:0:5|null axis=1 out=float32[N,C,s]"),
    own("quantized_decomposed::dequantize_per_token.out(Tensor input, Tensor scales, Tensor zero_points, int quant_min, int quant_max, "
     "ScalarType dtype, ScalarType output_dtype, *, Tensor(a!) out) -> Tensor(a!)",
     "input=int8[<,K] scales=float64[<,1]:0.1:1 zero_points=int64[<,1]:0:5 output_dtype=float32 out=float32[<,K]"),
    own("quantized_decomposed::mixed_mm.out(Tensor input, Tensor weight, Tensor weight_scales, Tensor? weight_zero_points, *, Tensor(a!) out) -> Tensor(a!)",
     "input=float32[M,K] weight=int8[K,N] weight_scales=float32[K] weight_zero_points=null out=float32[M,N]"),
    own("quantized_decomposed::mixed_linear.out(Tensor input, Tensor weight, Tensor weight_scales, Tensor? weight_zero_points, "
     "ScalarType? dtype=None, *, Tensor(a!) out) -> Tensor(a!)",
     "input=float32[M,2K] weight=int8[N,2K] weight_scales=float32[N]|float32[N,2] weight_zero_points=null dtype=null out=float32[M,N]"),
    {"quantized_decomposed::embedding_byte.*", "weight=uint8[V,2D] weight_scales=float32[V]|float32[V,2] weight_zero_points=null weight_quant_min=0 weight_quant_max=1 indices=int64[<]:0:V dtype=null out=float32[<,2D]"},
    {"quantized_decomposed::embedding_4bit.*", "weight=uint8[V,2D] weight_scales=float32[V]|float32[V,2] weight_zero_points=null weight_quant_min=0 weight_quant_max=1 indices=int64[<]:0:V dtype=null out=float32[<,4D]"},
    {"quantized_decomposed::embedding_2bit.*", "weight=uint8[V,2D] weight_scales=float32[V]|float32[V,2] weight_zero_points=null weight_quant_min=0 weight_quant_max=1 indices=int64[<]:0:V dtype=null out=float32[<,8D]"},
});
// clang-format on

bool matches_glob_of(std::string_view glob, const std::string& name) {
  return glob.find_first_of("*?") != std::string_view::npos
             ? fnmatch(std::string(glob).c_str(), name.c_str(), 0) == 0
             : glob == name;
}

bool is_named_by(const Row& row, const Operator& op) {
  const std::string& name = op.name();
  if (row.operators.contains("::")) {
    return std::ranges::any_of(row.operators | std::views::split(' '), [&](const auto& glob) {
      return matches_glob_of(std::string_view(glob), name);
    });
  }
  if (!op.schema.in_aten && !name.starts_with("dim_order_ops::") &&
      !name.starts_with("executorch_prim::")) {
    return false;
  }
  if (matches_any(name, row.operators)) return true;
  // An in-place form has the name of its operator and a `_`, and computes the same.
  const std::string_view bare = std::string_view(name).substr(0, name.find('.'));
  return (row.fact == Fact::OnlyMoves || row.fact == Fact::OnlyAddsAndMultiplies) &&
         matches_any(bare.substr(0, bare.size() - (bare.ends_with('_') ? 1 : 0)), row.operators);
}

}  // namespace

bool matches_any(std::string_view name, std::string_view globs) {
  const std::string whole(name.substr(name.rfind(':') + 1));
  const std::string bare = whole.substr(0, whole.find('.'));
  return std::ranges::any_of(globs | std::views::split(' '), [&](const auto& letters) {
    const std::string_view glob(letters);
    return matches_glob_of(glob, glob.contains('.') ? whole : bare);
  });
}

void apply_facts(Operator& op) {
  const auto& args = op.schema.args;
  if (!std::ranges::contains(args, reference::ParameterType::Tensor, &reference::Parameter::type) &&
      op.schema.out.empty()) {
    op.exclusion = "it takes no tensor";
  } else if (op.schema.changes_metadata) {
    op.exclusion = "it changes its input's layout in place";
  }
  for (const Row& row : kRows) {
    if (!is_named_by(row, op)) continue;
    if (row.fact) op.facts.set(std::to_underlying(*row.fact));
    if (op.exclusion.empty()) op.exclusion = row.exclusion;
    if (!row.schema.empty() || !row.hint.empty()) {
      op.hints.push_back(fmt::format("{}{}", row.hint, row.schema.empty() ? "" : kQuantized));
    }
  }
  // The hint of a random operator turns its randomness off.
  if (op.schema.is_random && op.hints.empty() && op.exclusion.empty()) {
    op.exclusion = "it is random";
  }
}

std::vector<std::string> executorch_schemas() {
  std::vector<std::string> schemas;
  for (const Row& row : kRows) {
    if (!row.schema.empty()) schemas.emplace_back(row.schema);
  }
  // The six quantized embeddings differ in how many values a byte packs, and in taking a dtype.
  for (const char* const packing : {"byte", "4bit", "2bit"}) {
    for (const bool takes_dtype : {false, true}) {
      schemas.push_back(fmt::format(
          "quantized_decomposed::embedding_{}.{}out(Tensor weight, Tensor weight_scales, Tensor? "
          "weight_zero_points, int weight_quant_min, int weight_quant_max, Tensor indices, *, "
          "{}Tensor(a!) out) -> Tensor(a!)",
          packing, takes_dtype ? "dtype_" : "", takes_dtype ? "ScalarType? dtype=None, " : ""));
    }
  }
  return schemas;
}

}  // namespace layoutcheck
