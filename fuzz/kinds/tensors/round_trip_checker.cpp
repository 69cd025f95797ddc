#include "fuzz/kinds/tensors/round_trip_checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/generate/random.h"
#include "fuzz/grade/mismatch.h"
#include "layoutcheck/device/simulated_device.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/tensor/factories.h"
#include "reference/library.h"

namespace layoutcheck {
namespace {

using Bytes = std::vector<std::uint8_t>;

Outcome outcome_of(const Result<TensorPtr>& tensor) {
  Outcome outcome;
  if (!tensor) {
    outcome.reject(0, tensor.error().reason);
    return outcome;
  }
  report_layout((*tensor)->layout(), outcome);
  outcome.dtype = (*tensor)->dtype();
  outcome.device = (*tensor)->device();
  return outcome;
}

GatherPlan plan_for(const Tensor& tensor) {
  GatherPlan plan{.rank = static_cast<int>(tensor.dim()),
                  .numel = tensor.numel(),
                  .itemsize = tensor.itemsize()};
  std::ranges::copy(tensor.sizes(), plan.sizes);
  std::ranges::copy(tensor.strides(), plan.strides);
  return plan;
}

}  // namespace

// One tensor's trip. Each check returns whether it passed, and if not has recorded why.
class RoundTripChecker::Trip {
 public:
  Trip(RoundTripChecker& owner, const Tensor& model, CaseRun& case_run)
      : owner_(owner),
        backend_(*owner.backend_),
        device_(owner.device_),
        case_run_(case_run),
        model_(model),
        offset_(model.is_empty() ? 0 : model.storage_offset()) {
    // Noise suits every dtype, those without values too.
    buffer_.resize(std::max<std::int64_t>((offset_ * model.itemsize()) + model.extent_bytes(), 1));
    Random random(buffer_.size(), 0);
    for (std::uint8_t& byte : buffer_) byte = static_cast<std::uint8_t>(random.bits());
    logical_ = reference::logical_bytes(raw_source());
    packed_strides_ = reference::dense_strides(model.sizes(), model.dim_order()).values;
    for (std::int64_t& stride : packed_strides_) stride = wrap_to(model.context().profile, stride);
  }

  bool run() {
    const Bytes original = buffer_;
    const TensorPtr host = lay_over(buffer_.data(), Device{});
    const auto there = transfer(host, device_);
    if (!is_packed_on(device_, there, "to-device") || !device_reads(**there, "to-device")) {
      return false;
    }
    const auto alias = owner_.calls_.alias(*there);
    return is_packed_on(device_, alias, "device-alias") && device_reads(**alias, "device-alias") &&
           comes_back(*alias, "to-host") && view_works_in_place() && libtorch_agrees() &&
           refusals_hold(host, *there) && survives_failures(host, device_) &&
           survives_failures(*there, Device{}) && device_reads(**there, "source") &&
           same_bytes(buffer_, original, "source");
  }

 private:
  reference::RawTensor raw_source() const {
    return {buffer_, model_.sizes(), model_.strides(), offset_, model_.itemsize()};
  }
  Result<TensorPtr> transfer(const TensorPtr& tensor, Device to) const {
    return owner_.calls_.transfer(tensor, to);
  }

  // The model's layout over other memory. That layout has passed these same rules.
  TensorPtr lay_over(void* data, Device device) const {
    auto maker = for_blob(data, model_.sizes(), model_.dtype())
                     .device(device)
                     .context(model_.context())
                     .dim_order(model_.dim_order());
    if (model_.is_dense() && offset_ == 0) return std::move(maker).make_tensor_ptr().value();
    return std::move(maker).strides(model_.strides()).make_view(offset_).value();
  }

  bool fail(Failure failure, std::string_view call, Outcome outcome, Outcome expected) {
    failure.call = call;
    case_run_.grade.failure = failure;
    case_run_.actual = std::move(outcome);
    case_run_.expected = std::move(expected);
    return false;
  }
  bool fail(Symptom symptom, std::string_view call, std::string message) {
    return fail({symptom}, call, {.verdict = Verdict::Accept, .message = std::move(message)}, {});
  }
  bool matches(const Result<TensorPtr>& tensor, const Outcome& expected, std::string_view call) {
    const Outcome outcome = outcome_of(tensor);
    const auto mismatch = find_mismatch(outcome, expected, {});
    return !mismatch || fail(*mismatch, call, outcome, expected);
  }

  bool is_packed_on(Device device, const Result<TensorPtr>& tensor, std::string_view call) {
    if (!matches(tensor,
                 {.verdict = Verdict::Accept,
                  .sizes = model_.sizes(),
                  .dim_order = model_.dim_order(),
                  .strides = packed_strides_,
                  .numel = model_.numel(),
                  .dtype = model_.dtype(),
                  .device = device},
                 call)) {
      return false;
    }
    const bool should_have_data = !device.is_cpu() || !model_.is_empty();
    return ((*tensor)->data_ptr() != nullptr) == should_have_data ||
           fail(Symptom::WrongElements, call,
                should_have_data ? "the data is null" : "the data of no elements is not null");
  }

  bool same_bytes(const Bytes& found, const Bytes& wanted, std::string_view call) {
    if (found == wanted) return true;
    const auto first = std::ranges::mismatch(found, wanted).in1 - found.begin();
    return fail(Symptom::WrongElements, call,
                fmt::format("element {} is the first that differs", first / model_.itemsize()));
  }

  bool succeeds(const DeviceResult<void>& result, std::string_view call) {
    return result ||
           fail(Symptom::DeviceMisuse, call,
                fmt::format("the device failed with code {}", std::to_underlying(result.error())));
  }

  // Runs `use` on fresh device memory, which it then frees.
  template <class Use>
  bool with_device_memory(std::size_t nbytes, std::string_view call, const Use& use) {
    const auto memory = backend_.allocate(nbytes, device_.index);
    if (!memory) return succeeds(std::unexpected(memory.error()), call);
    const bool passed = use(*memory);
    backend_.deallocate(*memory, device_.index);
    return passed;
  }

  // A flat copy there and back passes whatever the strides say, so the device reads by them.
  bool device_reads(const Tensor& tensor, std::string_view call) {
    if (tensor.is_empty()) return true;
    Bytes gathered(logical_.size());
    return with_device_memory(gathered.size(), call, [&](void* packed) {
      return succeeds(backend_.gather(packed, tensor.data_ptr(), plan_for(tensor), device_.index),
                      call) &&
             succeeds(backend_.copy_device_to_host(gathered.data(), packed, gathered.size(),
                                                   device_.index),
                      call) &&
             same_bytes(gathered, logical_, call);
    });
  }

  bool comes_back(const TensorPtr& tensor, std::string_view call) {
    const auto back = transfer(tensor, Device{});
    if (!is_packed_on(Device{}, back, call)) return false;
    const std::span bytes((*back)->data_ptr<const std::uint8_t>(),
                          static_cast<std::size_t>((*back)->nbytes()));
    return same_bytes(
        reference::logical_bytes({bytes, model_.sizes(), packed_strides_, 0, model_.itemsize()}),
        logical_, call);
  }

  // A transfer packs, so gaps and offsets reach the device only if the whole buffer goes.
  bool view_works_in_place() {
    constexpr std::string_view kCall = "device-view";
    if (model_.is_dense() && offset_ == 0) return true;
    return with_device_memory(buffer_.size(), kCall, [&](void* memory) {
      const TensorPtr view = lay_over(memory, device_);
      return succeeds(backend_.copy_host_to_device(memory, buffer_.data(), buffer_.size(),
                                                   device_.index),
                      kCall) &&
             device_reads(*view, kCall) && comes_back(view, kCall) &&
             survives_failures(view, Device{});
    });
  }

  bool libtorch_agrees() {
    return !owner_.libtorch_too_ ||
           same_bytes(reference::logical_bytes(raw_source(), device_.index), logical_,
                      "libtorch-transfer");
  }

  bool refusals_hold(const TensorPtr& host, const TensorPtr& there) {
    const auto refused = [&](const Result<TensorPtr>& result, Reason reason) {
      return matches(result, {.verdict = Verdict::Reject, .reason = reason}, "transfer");
    };
    const auto without_allocator = [&](const TensorPtr& tensor, Device to) {
      const ScopedDeviceAllocator none(DeviceType::CUDA, nullptr);
      return transfer(tensor, to);
    };
    const Device missing(DeviceType::CUDA,
                         static_cast<DeviceIndex>(std::min(backend_.device_count(), 127)));
    return refused(transfer(host, Device{}), Reason::SameDevice) &&
           refused(transfer(there, device_), Reason::SameDevice) &&
           refused(transfer(there, missing), Reason::SameDevice) &&
           refused(clone_tensor_ptr(there), Reason::NotOnCpu) &&
           refused(transfer(lay_over(nullptr, Device{}), device_), Reason::NoData) &&
           refused(without_allocator(host, device_), Reason::NoAllocator) &&
           refused(without_allocator(there, Device{}), Reason::NoAllocator) &&
           (missing.index < backend_.device_count() ||
            refused(transfer(host, missing), Reason::DeviceError));
  }

  // Fails each allocation and copy of a transfer in turn, on a device that can.
  bool survives_failures(const TensorPtr& source, Device to) {
    constexpr std::string_view kCall = "failed-transfer";
    auto* const simulated = dynamic_cast<SimulatedDevice*>(&backend_);
    for (std::int64_t nth = 1; simulated != nullptr; ++nth) {
      const Layout layout = source->layout();
      const DeviceLedger ledger = simulated->ledger();
      simulated->fail_nth_call(nth);
      const auto result = transfer(source, to);
      if (!simulated->stop_failing()) break;
      if (!matches(result, {.verdict = Verdict::Reject, .reason = Reason::DeviceError}, kCall)) {
        return false;
      }
      if (result.error().given != std::to_underlying(SimulatedDevice::kInjectedFailure)) {
        return fail(Symptom::WrongReason, kCall, "the error does not carry the allocator's code");
      }
      if (source->layout() != layout) {
        return fail(Symptom::WrongLayout, kCall, "the source has changed");
      }
      if (simulated->ledger() != ledger) {
        return fail(Symptom::DeviceMisuse, kCall,
                    fmt::format("memory leaks if call {} fails", nth));
      }
    }
    return true;
  }

  RoundTripChecker& owner_;
  DeviceBackend& backend_;
  Device device_;
  CaseRun& case_run_;
  const Tensor& model_;
  std::int64_t offset_;
  Bytes buffer_;
  Bytes logical_;  // LibTorch's reading of the buffer.
  Dims packed_strides_;
};

RoundTripChecker::RoundTripChecker(const std::shared_ptr<DeviceBackend>& backend, DeviceIndex index,
                                   bool libtorch_too, std::int64_t max_bytes, DeviceCalls calls)
    : TensorChecker(std::make_shared<CoreTarget>(wrapped_strides, backend), max_bytes),
      backend_(backend),
      device_(DeviceType::CUDA, index),
      libtorch_too_(libtorch_too),
      calls_(std::move(calls)),
      core_(std::static_pointer_cast<CoreTarget>(target_)),
      steps_(core_, max_bytes, backend->device_count()) {}

void RoundTripChecker::run_and_grade(std::span<CaseRun> case_runs) {
  const ScopedDeviceAllocator registered(DeviceType::CUDA, backend_);
  for (CaseRun& case_run : case_runs) {
    if (!std::holds_alternative<Case>(case_run.test)) {
      case_run.grade = {.excuse = Excuse::NoTrip};
      continue;
    }
    make_trip(case_run);
    const auto fault = backend_->fault();
    if (!fault) continue;
    if (!fault->is_kernel_bug) {
      throw CannotRun(
          fmt::format("the GPU cannot run {}: {}", dump(case_run.test), fault->message));
    }
    throw FatalFailure(
        {.test = case_run.test,
         .actual = {.verdict = Verdict::Crash,
                    .message =
                        fault->message +
                        ". It lasts until the process ends, so the run stopped at this case"},
         .grade = {true, Failure{.symptom = Symptom::DeviceMisuse, .call = "kernel"}}});
  }
}

void RoundTripChecker::make_trip(CaseRun& case_run) {
  const DeviceLedger before = backend_->ledger();
  steps_.check({&case_run, 1});
  if (case_run.grade.failure) return;
  if (case_run.actual.verdict == Verdict::Accept) {
    Case with_data = case_run.tensor_case();
    if (with_data.op == Op::Validate) with_data.op = Op::FromBlob;
    const DataUse data = data_use_for(with_data, max_bytes_);
    const auto tensor = core_->final_tensor(with_data, data);
    // A trip checks ExecuTorch's rules for a transfer, which profile pytorch does not have.
    if (data == DataUse::None || !tensor || with_data.profile == Profile::PyTorch) {
      case_run.grade = {.excuse = Excuse::NoTrip};
    } else if (!Trip(*this, **tensor, case_run).run()) {
      return;
    }
  }
  if (const DeviceLedger after = backend_->ledger(); after != before) {
    case_run.grade.failure = {.symptom = Symptom::DeviceMisuse, .call = "round-trip"};
    case_run.actual.message = fmt::format(
        "{} leaks, {} double frees, {} frees on the wrong index, {} accesses out of bounds",
        after.live_allocations - before.live_allocations, after.double_frees - before.double_frees,
        after.wrong_index_frees - before.wrong_index_frees,
        after.bad_accesses - before.bad_accesses);
  }
}

}  // namespace layoutcheck
