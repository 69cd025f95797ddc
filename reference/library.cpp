#include "reference/library.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/ones.h>
#include <c10/util/Logging.h>
#include <torch/csrc/api/include/torch/version.h>

#include <string_view>

#include "reference/aten.h"

namespace layoutcheck::reference {
namespace {

static_assert(
    std::string_view(TORCH_VERSION).starts_with(LAYOUTCHECK_LIBTORCH_VERSION),
    "The include path has the headers of another LibTorch before those of the one that is linked.");

class SilentWarnings final : public c10::WarningHandler {
 public:
  void process(const c10::Warning&) override {}
};

}  // namespace

void quieten_aten() {
  static SilentWarnings silent;
  c10::WarningUtils::set_warning_handler(&silent);
  [[maybe_unused]] static const bool once = [] {
    c10::SetStackTraceFetcher([] { return std::string(); });
    at::set_num_threads(1);  // Workers are forked, which a thread pool does not survive.
    return true;
  }();
}

at::Tensor over_memory(void* data, std::size_t nbytes, c10::ScalarType type, c10::Device device) {
  c10::Allocator* const allocator = device.is_cuda()
                                        ? at::detail::getCUDAHooks().getCUDADeviceAllocator()
                                        : c10::GetAllocator(device.type());
  c10::Storage storage({}, nbytes, c10::DataPtr(data, device), allocator, true);
  return at::detail::make_tensor<c10::TensorImpl>(
      std::move(storage), c10::DispatchKeySet(c10::computeDispatchKey(type, at::kStrided, device)),
      c10::scalarTypeToTypeMeta(type));
}

std::string libtorch_version() { return TORCH_VERSION; }

bool libtorch_has_gpu() { return at::hasCUDA(); }

std::optional<std::string> find_gpu_fault(DeviceIndex gpu) try {
  at::ones({2}, at::Device(at::kCUDA, gpu)).cpu();
  return std::nullopt;
} catch (const c10::Error& error) {
  return error.what_without_backtrace();
}

std::vector<std::uint8_t> logical_bytes(const RawTensor& tensor, std::optional<DeviceIndex> gpu) {
  if (std::ranges::count(tensor.sizes, 0) > 0) return {};
  // As bytes with one more dim, since ATen cannot copy every dtype.
  Dims sizes = tensor.sizes;
  Dims strides;
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    strides.push_back(sizes[dim] == 1 ? 0 : tensor.strides[dim] * tensor.itemsize);
  }
  sizes.push_back(tensor.itemsize);
  strides.push_back(1);
  at::Tensor buffer = at::from_blob(const_cast<std::uint8_t*>(tensor.buffer.data()),
                                    {std::ssize(tensor.buffer)}, at::kByte);
  if (gpu) buffer = buffer.to(at::Device(at::kCUDA, *gpu));
  const at::Tensor packed =
      buffer.as_strided(ref(sizes), ref(strides), tensor.storage_offset * tensor.itemsize)
          .contiguous()
          .cpu();
  const auto* const first = static_cast<const std::uint8_t*>(packed.const_data_ptr());
  return {first, first + packed.numel()};
}

}  // namespace layoutcheck::reference
