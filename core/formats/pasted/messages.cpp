#include "layoutcheck/formats/pasted/messages.h"

#include <algorithm>
#include <array>

#include "layoutcheck/formats/spellings.h"

namespace layoutcheck {
namespace {

constexpr std::string_view kPassModel =
    "pass --model FILE.pte, with the log's \"failed at instruction\" line";
constexpr std::string_view kPrintArguments =
    R"(for (auto n : sizes) printf("%d ", n); for (auto n : strides) printf("%d ", n);  // then pass them as --sizes and --strides)";
constexpr std::string_view kExportRowMajor =
    "export row-major: call .clone(memory_format=torch.contiguous_format) on each example input, "
    "and on the data of each parameter and buffer";
constexpr std::string_view kPackFirst =
    "copy the elements into a dense buffer first, as .contiguous() does in PyTorch";
constexpr std::string_view kLikelySlice =
    "Likely causes: it is a slice, a broadcast or a reversed array, or its strides are in bytes";
constexpr std::string_view kLikelyHuge =
    "Likely causes: a size or stride was never set, was computed from an empty or negative value, "
    "or is in bytes";
constexpr std::string_view kViewOfFirstTwo =
    R"({{"profile": "pytorch", "op": "view", "sizes": "{0}", "strides": "{1}"}})";
constexpr std::string_view kDimOrderEntry = "dim_order({int}): {int}";

void tell_if_output_is_nhwc(std::span<const std::string> values, Pasted& pasted) {
  Dims moved = parse_list(values[0]);
  if (moved.size() != 4) return;
  std::ranges::rotate(moved.begin() + 1, moved.begin() + 2, moved.end());
  if (moved == parse_list(values[1])) pasted.cause += ". The delegate left that output as NHWC";
}

void tell_if_gradient_is_copied(std::span<const std::string> values, Pasted& pasted) {
  const Dims sizes = parse_list(values[0]);
  const Dims ours = parse_list(values[1]);
  const Dims theirs = parse_list(values[3]);
  bool differs = ours.size() != sizes.size() || theirs.size() != sizes.size();
  for (std::size_t dim = 0; !differs && dim < sizes.size(); ++dim) {
    differs = sizes[dim] != 1 && ours[dim] != theirs[dim];
  }
  pasted.warnings.emplace_back(
      differs ? "the results are right, but each step reorders this gradient. Choose the model's "
                "memory format before you wrap it in DistributedDataParallel"
              : "the strides differ only on dims of size 1, which is harmless");
}

// clang-format off
constexpr auto kMessages = std::to_array<Message>({
    // ExecuTorch.
    {.is_executorchs = true, .name = "dim-orders-differ",
     .pattern = "input tensors have different dim orders",
     .read = "an ExecuTorch kernel refused the dim orders of its tensors",
     .cause = "it needs all of them row-major, or all channels-last. Likely cause: the model was exported with a transposed or channels-last input or weight",
     .fix = kExportRowMajor, .print_rest = kPassModel, .asks_for_model = true},
    {.is_executorchs = true, .name = "dim-order-unsupported",
     .pattern = "Expected tensor to have {text} dim order, but got",
     .read = "an ExecuTorch kernel needs the {0} dim order, and got [{entries}]",
     .cause = "the default order is row-major. Likely cause: the model was exported with a transposed or channels-last input or weight",
     .fix = kExportRowMajor, .print_rest = kPassModel, .asks_for_model = true, .entry_pattern = kDimOrderEntry, .entry = "{1}"},
    {.is_executorchs = true, .name = "dim-order-invalid",
     .pattern = "Tensor dim order is not valid:",
     .read = "ExecuTorch refused the dim order [{entries}]",
     .cause = "a dim order names each dim once. Likely cause: strides were passed in its place",
     .fix = "leave out the dim order: the strides give it", .entry_pattern = kDimOrderEntry, .entry = "{1}"},
    {.is_executorchs = true, .name = "kernel-failed",
     .pattern = "KernelCall failed at instruction {int}:{int} in operator {text}: 0x{word}",
     .read = "ExecuTorch's kernel for {2} failed at instruction {0}:{1}, with error 0x{3}",
     .print_rest = "pass --model FILE.pte", .asks_for_model = true, .instruction = "{0}:{1}", .instruction_name = "{2}"},
    {.is_executorchs = true, .name = "delegate-failed",
     .pattern = "CALL_DELEGATE execute failed at instruction {int}: 0x{word}",
     .read = "an ExecuTorch delegate failed at instruction {0}, with error 0x{1}",
     .print_rest = "pass --model FILE.pte", .asks_for_model = true, .instruction = "0:{0}"},
    {.is_executorchs = true, .name = "invalid-strides",
     .pattern = "invalid strides for dim {int}: {int} != {int} while its size is {int}",
     .read = "ExecuTorch's factory aborted: dim {0}, of size {3}, has stride {1} where a dense tensor has {2}",
     .cause = kLikelySlice, .fix = kPackFirst, .print_rest = kPrintArguments},
    {.is_executorchs = true, .name = "invalid-strides",
     .pattern = "Invalid strides provided.",
     .read = "ExecuTorch's factory aborted: the strides are not those of a dense tensor",
     .cause = kLikelySlice, .fix = kPackFirst, .print_rest = kPrintArguments},
    {.is_executorchs = true, .name = "list-length",
     .pattern = "size must match sizes or be empty",
     .read = "ExecuTorch's factory aborted: the strides or the dim order have another length than the sizes",
     .fix = "give one entry for each dim, or none if the data is row-major", .print_rest = kPrintArguments},
    {.is_executorchs = true, .name = "input-not-dense",
     .pattern = "ExecuTorch inputs must have a dense, non-overlapping layout",
     .read = "ExecuTorch's Python runtime refused an input that is not dense",
     .cause = "Likely cause: it is a slice or a broadcast",
     .fix = "copy it first", .code = "t.contiguous()", .print_rest = kPrintTensor},
    {.is_executorchs = true, .name = "not-row-major",
     .pattern = "Tensor is not contiguous; the stride of",
     .read = "an ExecuTorch kernel refused a tensor that is not row-major",
     .cause = "Likely cause: the model was exported with a transposed or channels-last input or weight",
     .fix = kExportRowMajor, .print_rest = kPassModel, .asks_for_model = true},
    {.is_executorchs = true, .name = "static-shape",
     .pattern = "Attempted to resize a static tensor. Expected shape {list}, but received {list}",
     .read = "ExecuTorch got the sizes {1} for a tensor that is static at {0}",
     .cause = "Likely causes: the input has other sizes than the example that the model was exported with, or has its channels at the other end",
     .fix = "pass exactly those sizes, or export with dynamic_shapes",
     .print_rest = "layoutcheck check --model FILE.pte --sizes SIZES"},
    {.is_executorchs = true, .name = "delegate-output-shape",
     .pattern = "Failed to resize output tensor for XNNExecutor", .follows = "static-shape",
     .read = "an XNNPACK delegate gave an output the sizes {1}, where the model has {0}",
     .cause = "the input is right, and the delegate's graph is wrong",
     .print_rest = "layoutcheck check FILE.pte --source FILE.pt2", .refine = tell_if_output_is_nhwc},
    {.is_executorchs = true, .name = "delegate-not-loaded",
     .pattern = "Init failed for backend {word}: 0x{word}",
     .read = "a delegate of {0} did not load, with error 0x{1}",
     .cause = "no input has been read yet. Likely cause: the exporter gave the backend a node that it does not take",
     .print_rest = "layoutcheck check FILE.pte --source FILE.pt2"},
    {.is_executorchs = true, .name = "broadcast-example",
     .pattern = "0 in strides is not supported for ExecuTorch",
     .read = "ExecuTorch's exporter refused a tensor with a stride of 0",
     .cause = "Likely cause: it comes from expand or broadcast_to",
     .fix = "copy it before the export", .code = "t.clone(memory_format=torch.contiguous_format)", .print_rest = kPrintTensor},
    {.is_executorchs = true, .name = "over-capacity",
     .pattern = "Attempted to resize a bounded tensor with a maximum capacity of {int} elements to {int} elements",
     .read = "ExecuTorch was asked for {1} elements in a tensor whose capacity is {0}",
     .cause = "a tensor never grows past the size that it was made with, or the bounds that it was exported with",
     .fix = "create the tensor at its largest size and then shrink it, or export with a larger max in dynamic_shapes"},
    {.is_executorchs = true, .name = "rank-change",
     .pattern = "Attempted to change the tensor rank which is immutable: old={int}, new={int}",
     .read = "ExecuTorch got {1} dims for a tensor that has {0}",
     .cause = "a resize keeps the rank. Likely cause: a batch dim is missing or extra",
     .fix = "add or remove dims of size 1, or make a new tensor over the same data"},
    {.is_executorchs = true, .name = "rank-change",
     .pattern = "has rank {int}, but the method expects rank {int}",
     .read = "ExecuTorch's Python runtime got {0} dims for an input that has {1}",
     .cause = "Likely cause: a batch dim is missing or extra",
     .print_rest = "layoutcheck check --model FILE.pte --sizes SIZES"},
    {.is_executorchs = true, .name = "view-too-large",
     .pattern = "Requested view has {int} elements, but source tensor only has {int}",
     .read = "ExecuTorch aborted: an alias has {0} elements, and its source {1}",
     .cause = "an alias may not pass its source's present size, even within its capacity",
     .fix = "resize the source first, or correct the sizes"},
    {.is_executorchs = true, .name = "data-size",
     .pattern = "Data size ({int}) does not match tensor size ({int})",
     .read = "ExecuTorch's factory aborted: the data has {0} bytes, and the sizes need {1}",
     .cause = "Likely causes: the data has another dtype than the tensor, or a size is wrong",
     .fix = "pass the dtype that the data has, or correct the sizes",
     .print_rest = "layoutcheck check --op from_bytes --sizes SIZES --buffer-bytes N"},
    {.is_executorchs = true, .name = "data-size",
     .pattern = "Data size does not match tensor size",
     .read = "ExecuTorch's factory aborted: the count of values is not the product of the sizes",
     .fix = "pass one value for each element, or correct the sizes",
     .print_rest = R"(printf("%zu values\n", data.size());)"},
    {.is_executorchs = true, .name = "data-size",
     .pattern = "Tensor dimensions(elements number: {int}) inconsistent with buffer capacity {int}",
     .read = "ExecuTorch on Android got a buffer of capacity {1} for {0} elements",
     .cause = "Likely causes: the buffer has another dtype than the tensor, or a size is wrong",
     .fix = "allocate the buffer for exactly those sizes and that dtype"},

    // PyTorch.
    {.name = "set-storage",
     .pattern = "setStorage: sizes {list}, strides {list}, storage offset {int}, and itemsize {int} requiring a storage size of {int} are out of bounds for storage of size {int}",
     .read = "PyTorch refused a view that needs {4} bytes, as its storage has {5}",
     .cause = "Likely causes: the strides or the offset are in bytes or are those of another tensor, or the storage was shrunk or freed while the view lived",
     .layout = R"({{"profile": "pytorch", "op": "view", "sizes": "{0}", "strides": "{1}", "storage_offset": {2}, "buffer_bytes": {5}}})",
     .itemsize = "{3}"},
    {.name = "storage-overflow",
     .pattern = "Storage size calculation overflowed with sizes={list}",
     .read = "PyTorch refused the sizes {0}{entries}, as their bytes do not fit 64 bits",
     .cause = kLikelyHuge, .entry_pattern = " and strides={list}", .entry = " with the strides {0}"},
    {.name = "stride-overflow",
     .pattern = "Stride calculation overflowed",
     .read = "PyTorch refused sizes whose strides do not fit 64 bits",
     .cause = kLikelyHuge, .print_rest = "print(sizes)  # just before the call"},
    {.name = "numel-overflow",
     .pattern = "numel: integer multiplication overflow",
     .read = "PyTorch refused sizes whose product does not fit 64 bits",
     .cause = kLikelyHuge, .print_rest = "print(sizes)  # just before the call"},
    {.name = "view-needs-copy",
     .pattern = "view size is not compatible with input tensor",
     .read = "PyTorch's view cannot give those sizes without a copy",
     .cause = "it would join dims that do not follow one another in memory. Likely causes: a transpose, a permute or a slice came before it, or the tensor is channels-last",
     .fix = "call reshape in place of view, or copy it first", .code = "t.contiguous()", .print_rest = kPrintTensor},
    {.name = "view-needs-copy",
     .pattern = "Cannot view a tensor with shape {list} and strides {list} as a tensor with shape {list}",
     .read = "torch.export or torch.compile cannot view the sizes {0}, with the strides {1}, as {2}",
     .layout = R"({{"profile": "pytorch", "op": "view", "sizes": "{0}", "stride": "{1}", "then": [{{"op": "reshape", "sizes": "{2}", "copy": false}}]}})"},
    {.name = "last-stride",
     .pattern = "self.stride(-1) must be 1 to view {word} as {word}",
     .read = "PyTorch cannot view {0} as {1}, as the stride of the last dim is not 1",
     .fix = "copy it first", .code = "t.clone(memory_format=torch.contiguous_format)", .print_rest = kPrintTensor},
    {.name = "last-stride",
     .pattern = "Tensor must have a last dimension with stride 1",
     .read = "PyTorch cannot view pairs as complex numbers, as the stride of the last dim is not 1",
     .fix = "copy it first", .code = "t.clone(memory_format=torch.contiguous_format)", .print_rest = kPrintTensor},
    {.name = "writes-a-broadcast",
     .pattern = "more than one element of the written-to tensor refers to a single memory location",
     .read = "PyTorch refused to write to a tensor with a stride of 0",
     .cause = "Likely cause: it comes from expand or broadcast_to",
     .fix = "write to a copy", .code = "t.clone()", .print_rest = kPrintTensor},
    {.name = "format-rank",
     .pattern = "required rank {int} tensor to use {word} format",
     .read = "PyTorch refused {1} for a tensor that does not have {0} dims",
     .cause = "Likely causes: a batch dim is missing, or the format was given to every tensor, biases too",
     .fix = "convert only tensors of that rank"},
    {.name = "source-overlaps",
     .pattern = "some elements of the input tensor and the written-to tensor refer to a single memory location",
     .read = "PyTorch refused a write whose source and destination share memory",
     .cause = "Likely cause: they are overlapping slices of one tensor, as in x[1:] = x[:-1]",
     .fix = "clone the source", .code = "t.clone()"},
    {.name = "gradient-strides",
     .pattern = "grad.sizes() = {list}, strides() = {list}",
     .read = "DistributedDataParallel warns of a gradient with the sizes {0} and the strides {1}",
     .layout = kViewOfFirstTwo, .is_error = false},
    {.name = "bucket-strides",
     .pattern = "bucket_view.sizes() = {list}, strides() = {list}", .follows = "gradient-strides",
     .read = "DistributedDataParallel warns that a gradient has the strides {1}, and its bucket {3}",
     .layout = kViewOfFirstTwo, .is_error = false, .refine = tell_if_gradient_is_copied},
    {.name = "fake-strides",
     .pattern = "Stride mismatch! Strides are {list} and {list}",
     .read = "an operator's kernel gives the strides {0}, and its fake function {1}",
     .cause = "torch.compile plans by the fake function, so the code after this operator would misread its result",
     .fix = "make the two agree, as by returning a contiguous tensor from both"},
    {.name = "guard-strides",
     .pattern = "stride mismatch at index {int}. expected {text}, actual {word}",
     .read = "torch.compile compiled a function for the stride {1} in dim {0}, and then got {2}",
     .cause = "each new layout of an input is compiled again, until a limit is reached",
     .fix = "give every call the same layout", .code = "t.contiguous()"},
    {.name = "metadata-strides",
     .pattern = "Tensor strides mismatch!",
     .read = "an exported program met a tensor with other strides than it was exported with",
     .fix = "give each input the layout of its example", .print_rest = kPrintTensor},
    {.name = "state-not-contiguous",
     .pattern = "You are trying to save a non contiguous tensor",
     .read = "safetensors refused to save a tensor that is not row-major",
     .cause = "Likely cause: the model is channels-last, or a weight is a transpose",
     .fix = "call .contiguous() on each tensor of the state dict", .code = "{k: v.contiguous() for k, v in t.items()}"},
    {.name = "negative-stride",
     .pattern = "Negative strides are not supported at the moment, got strides: {list}",
     .read = "PyTorch's as_strided refused the strides {0}",
     .cause = "no tensor has a negative stride", .fix = "use the positive strides, and then flip, which copies"},
    {.name = "negative-stride",
     .pattern = "At least one stride in the given numpy array is negative",
     .read = "PyTorch refused a NumPy array with a negative stride",
     .cause = "Likely cause: it was reversed with [::-1] or np.flip",
     .fix = "copy the array first", .code = "t.copy()", .print_rest = kPrintArray},
    {.name = "odd-byte-stride",
     .pattern = "given numpy array strides not a multiple of the element byte size",
     .read = "PyTorch refused a NumPy array whose strides are not whole items",
     .cause = "Likely cause: it is one field of a structured array",
     .fix = "copy the array first", .code = "t.copy()", .print_rest = kPrintArray},
    {.name = "inductor-strides",
     .pattern = "expected size {int}=={int}, stride {int}=={int} at dim={int}",
     .read = "code from torch.compile met another layout than it was compiled for: {entries}",
     .cause = "Likely cause: a custom operator's fake function gives other sizes or strides than its real kernel",
     .fix = "make the two agree, as by returning a contiguous tensor from both",
     .print_rest = "torch.library.opcheck(op, args)",
     .entry_pattern = "expected size {int}=={int}, stride {int}=={int} at dim={int}",
     .entry = "dim {4} has size {0} and stride {2} in place of {1} and {3}"},
    {.name = "built-in-strides",
     .pattern = "Error in op: torch.ops.aten.{word}", .follows = "inductor-strides",
     .read = "PyTorch's own aten::{5} gave another layout than torch.compile planned for: {entries}",
     .cause = "the fake kernel that is wrong is PyTorch's, and no custom one. It is often right for row-major inputs",
     .fix = "copy each input of the compiled call first", .code = "t.contiguous()"},
    {.name = "inductor-rank",
     .pattern = "AssertionError: wrong number of dimensions",
     .read = "code from torch.compile met a tensor of another rank than it was compiled for",
     .cause = "Likely cause: a custom operator's fake function gives other sizes than its real kernel",
     .print_rest = "torch.library.opcheck(op, args)"},
    {.name = "inductor-layout",
     .pattern = "assert_size_stride({word}, {list}, {list}",
     .read = "code from torch.compile requires {0} to have the sizes {1} and the strides {2}",
     .layout = R"({{"profile": "pytorch", "op": "view", "sizes": "{1}", "strides": "{2}"}})", .is_error = false},

    // NumPy.
    {.name = "last-stride",
     .pattern = "To change to a dtype of a different size, the last axis must be contiguous",
     .read = "NumPy cannot view an array as another dtype, as its last dim has gaps",
     .fix = "copy it first", .code = "np.ascontiguousarray(t)", .print_rest = kPrintArray},
    {.name = "not-row-major",
     .pattern = "ndarray is not C-contiguous",
     .read = "an array that is not row-major was given to code that takes a plain buffer",
     .cause = "Likely cause: it is a transpose or a slice",
     .fix = "copy it first", .code = "np.ascontiguousarray(t)", .print_rest = kPrintArray},
    {.name = "view-needs-copy",
     .pattern = "Unable to avoid creating a copy while reshaping",
     .read = "NumPy's reshape cannot give those sizes without a copy",
     .fix = "leave out copy=False, or copy it first", .code = "np.ascontiguousarray(t)", .print_rest = kPrintArray},
    {.name = "odd-byte-stride",
     .pattern = "DLPack only supports strides which are a multiple of itemsize",
     .read = "NumPy cannot give DLPack an array whose strides are not whole items",
     .cause = "Likely cause: it is one field of a structured array",
     .fix = "copy it first", .code = "np.ascontiguousarray(t)", .print_rest = kPrintArray},
    {.name = "out-of-bounds",
     .pattern = "strides is incompatible with shape of requested array and size of buffer",
     .read = "NumPy refused strides that reach past their buffer",
     .cause = "Likely causes: the buffer is too short for the shape, or the offset is wrong",
     .print_rest = "layoutcheck check --op view --sizes SHAPE --byte-strides STRIDES --dtype DTYPE --buffer-bytes N"},
});
// clang-format on

}  // namespace

std::span<const Message> known_messages() { return kMessages; }

}  // namespace layoutcheck
