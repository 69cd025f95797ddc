#include "fuzz/adapters/aoti/calls.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/targets/elements.h"
#include "fuzz/targets/footprint.h"

namespace layoutcheck::aoti {
namespace {

// The case is outside what the interface promises.
class Declined : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

void require(bool condition, const char* why) {
  if (!condition) throw Declined(why);
}

bool has_negative(IntList values) {
  return std::ranges::any_of(values, [](std::int64_t value) { return value < 0; });
}

// How many elements a view reaches before its first one, and from that one on.
struct Reach {
  std::int64_t before = 0;
  std::int64_t after = 0;

  Reach(IntList sizes, IntList strides) {
    if (rough_numel(sizes) == 0) return;
    after = 1;
    for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
      std::int64_t& side = strides[dim] < 0 ? before : after;
      side = saturating_add(
          side, saturating_multiply(magnitude(sizes[dim]) - 1, magnitude(strides[dim])));
    }
  }

  bool fits(std::int64_t offset, std::int64_t count) const {
    return after == 0 || (offset >= before && saturating_add(offset, after) <= count);
  }
};

// An outcome has no field for these faults, so they end the process, which is a `crash` finding.
[[noreturn]] void fail(const Description& tensor, std::string_view fault) {
  fmt::println(stderr, "the tensor with sizes {}, strides {} and offset {} {}", tensor.sizes,
               tensor.strides, tensor.storage_offset, fault);
  std::_Exit(1);
}

}  // namespace

// The calls of one case.
class AotiTarget::Chain {
 public:
  Chain(const AotiTarget& target, const Case& test, DataUse data)
      : target_(target),
        library_(target.library_),
        test_(test),
        data_(data),
        dtype_(test_.dtype_or_default()),
        itemsize_(item_size(dtype_)) {}

  void run(Outcome& outcome) {
    std::int64_t call = 0;
    try {
      make();
      for (const Step& step : test_.then) {
        ++call;
        read([&](const HostElements& all) { outcome.earlier_digests.push_back(digest_of(all)); });
        apply(step);
      }
    } catch (const Refusal& refusal) {
      if (!target_.device_.is_cpu()) end_if_device_is_lost(refusal);
      outcome.verdict = Verdict::Reject;
      outcome.step = call;
      outcome.message = refusal.what();
      return;
    }
    outcome.verdict = Verdict::Accept;
    outcome.sizes = described_.sizes;
    // PyTorch has no negative strides, so a library that takes them is held only to the elements.
    const auto is_reversed = [](const auto& made) { return has_negative(made.strides); };
    if (!is_reversed(test_) && std::ranges::none_of(test_.then, is_reversed)) {
      outcome.strides = described_.strides;
      outcome.storage_offset = described_.storage_offset;
    }
    outcome.numel = described_.numel;
    outcome.dtype = described_.dtype;
    read([&](const HostElements& all) { report_elements(all, test_.op, data_, outcome); });
  }

 private:
  // Between a host and a device, bytes move as flat tensors. That needs no CUDA in the adapter,
  // and uses none of the library's strided code.
  void transfer(void* to, Device to_device, void* from, Device from_device,
                std::int64_t nbytes) const {
    if (nbytes == 0) return;
    if (to_device.is_cpu() && from_device.is_cpu()) {
      std::memcpy(to, from, nbytes);
      return;
    }
    const auto flat = [&](void* data, Device device) {
      return library_.from_blob(data, Dims{nbytes}, Dims{1}, 0, ScalarType::Byte, device);
    };
    library_.copy(flat(to, to_device), flat(from, from_device));
  }

  // A kernel's fault fails every later call, and all those cases would look refused.
  void end_if_device_is_lost(const Refusal& refusal) const try {
    std::byte byte{};
    const Handle probe =
        library_.empty_strided(Dims{1}, Dims{1}, ScalarType::Byte, target_.device_);
    transfer(&byte, {}, library_.describe(probe).first_element, target_.device_, 1);
  } catch (const Refusal&) {
    fmt::println(stderr, "the device takes no more calls after this: {}", refusal.what());
    std::_Exit(1);
  }

  // A device's allocator hands back a block that may hold the right elements already. So a block of
  // the size that a clone needs is taken, filled and freed.
  void soil_free_block(std::int64_t count) const {
    if (target_.device_.is_cpu() || count == 0) return;
    const Handle block = library_.empty_strided(Dims{count}, Dims{1}, dtype_, target_.device_);
    std::vector<std::byte> bytes(count * itemsize_, std::byte{0xA5});
    transfer(library_.describe(block).first_element, target_.device_, bytes.data(), {},
             std::ssize(bytes));
  }

  bool has_data() const { return data_ != DataUse::None && !has_negative(described_.sizes); }

  void read(const auto& visit) const {
    if (!has_data()) return;
    const Reach reach(described_.sizes, described_.strides);
    std::vector<std::byte> fetched((reach.before + reach.after) * itemsize_);
    const std::int64_t skipped = reach.before * itemsize_;
    transfer(fetched.data(), {}, described_.first_element - skipped, target_.device_,
             std::ssize(fetched));
    visit({fetched.data() + skipped, described_.sizes, described_.strides, dtype_});
  }

  // Makes a call's result the current tensor, once it is known to be safe to read.
  void take(Handle tensor, bool is_allocated) {
    tensor_ = std::move(tensor);
    described_ = library_.describe(tensor_);
    if (is_allocated) buffer_count_ = described_.storage_bytes / itemsize_;
    if (described_.is_on_cpu != target_.device_.is_cpu()) fail(described_, "is on another device");
    if (!has_data()) return;
    if (!Reach(described_.sizes, described_.strides)
             .fits(described_.storage_offset, buffer_count_)) {
      fail(described_, fmt::format("lies outside its buffer of {} elements", buffer_count_));
    }
  }

  void overwrite_buffer(bool by_position) const {
    if (!has_data()) return;
    const std::int64_t nbytes = Reach(described_.sizes, described_.strides).after * itemsize_;
    std::vector<std::byte> bytes(nbytes);
    if (by_position) fill_by_position(bytes.data(), nbytes, dtype_);
    transfer(described_.first_element, target_.device_, bytes.data(), {}, nbytes);
  }

  Dims op_strides() const {
    if (test_.keeps_strides()) return test_.strides;
    const Dims order = test_.dim_order.empty() ? Dims::iota(test_.sizes.size()) : test_.dim_order;
    require(data_ != DataUse::None && !test_.sizes.contains(0) && !has_negative(test_.sizes) &&
                std::ranges::is_permutation(order, Dims::iota(test_.sizes.size())),
            "the interface takes strides, and these sizes and this dim order give none");
    return strides_for(test_.sizes, order, Profile::PyTorch);
  }

  void make_from_blob(const Dims& strides) {
    host_buffer_ = borrowed_buffer(test_, data_);
    buffer_count_ = test_.buffer_bytes.value_or(data_ == DataUse::None ? kLargestInteger - 1
                                                                       : std::ssize(host_buffer_)) /
                    itemsize_;
    // The library is never told how long the buffer is, so it has no bounds to check.
    require(test_.storage_offset >= 0 && test_.storage_offset < kLargestInteger / itemsize_ &&
                Reach(test_.sizes, strides).fits(test_.storage_offset, buffer_count_),
            "the view is outside its buffer");
    void* data = host_buffer_.data();
    if (const Device device = target_.device_; !device.is_cpu()) {
      const std::int64_t nbytes = std::ssize(host_buffer_);
      device_buffer_ = library_.empty_strided(Dims{nbytes}, Dims{1}, ScalarType::Byte, device);
      data = library_.describe(device_buffer_).first_element;
      transfer(data, device, host_buffer_.data(), {}, nbytes);
    }
    take(library_.from_blob(data, test_.sizes, strides, test_.storage_offset, dtype_,
                            target_.device_),
         false);
  }

  void make() {
    require(test_.profile == Profile::PyTorch, "the interface is held to profile pytorch");
    require(library_.has(dtype_), "the library lacks this dtype");
    require(can_leave_process(test_, data_) && (data_ != DataUse::None || test_.then.empty()),
            "the case is too large");
    require(test_.op == Op::View || test_.op == Op::FromBlob || test_.op == Op::Empty,
            "the interface has no such op");
    const Dims strides = op_strides();
    require(strides.size() == test_.sizes.size(), "the interface has one length for both lists");
    if (test_.op != Op::Empty) return make_from_blob(strides);
    take(library_.empty_strided(test_.sizes, strides, dtype_, target_.device_), true);
    overwrite_buffer(true);
  }

  // The interface leaves every check of this call to its caller.
  void reinterpret(const Step& step) {
    std::int64_t offset = 0;
    require(
        step.sizes.size() == step.strides.size() && !has_negative(step.sizes) &&
            (target_.takes_negative_strides_ || !has_negative(step.strides)) &&
            !__builtin_add_overflow(described_.storage_offset, step.offset_increment, &offset) &&
            offset >= 0 &&
            Reach(step.sizes, step.strides)
                .fits(offset, std::min(buffer_count_, described_.storage_bytes / itemsize_)),
        "the reinterpretation is not valid, and the interface does not check it");
    take(library_.reinterpret(tensor_, step.sizes, step.strides, step.offset_increment), false);
  }

  void copy(const Step& step) {
    require(step.strides.size() == described_.sizes.size(),
            "the interface has one length for both lists");
    const Handle source = std::move(tensor_);
    take(library_.empty_strided(described_.sizes, step.strides, dtype_, target_.device_), true);
    overwrite_buffer(false);
    library_.copy(tensor_, source);
  }

  void apply(const Step& step) {
    require(has_data(), "the library has accepted a negative size, so no later call is valid");
    if (step.op == StepOp::AsStrided) return reinterpret(step);
    if (step.op == StepOp::Copy) return copy(step);
    require(step.op == StepOp::CloneStrided ||
                (step.op == StepOp::Clone && step.dtype.value_or(dtype_) == dtype_),
            "the interface has no such step");
    const Handle source = std::move(tensor_);
    const std::byte* const original = described_.first_element;
    const Reach reach(described_.sizes, described_.strides);
    soil_free_block(step.op == StepOp::Clone ? described_.numel : reach.before + reach.after);
    take(
        step.op == StepOp::Clone ? library_.clone(source) : library_.clone_preserve_strides(source),
        true);
    if (described_.numel > 0 && described_.first_element == original) {
      fail(described_, "is a clone, and shares the memory of its source");
    }
  }

  const AotiTarget& target_;
  const Library& library_;
  const Case& test_;
  DataUse data_;
  ScalarType dtype_;
  std::int64_t itemsize_;
  std::vector<std::uint8_t> host_buffer_;
  Handle device_buffer_{nullptr, nullptr};
  Handle tensor_{nullptr, nullptr};
  Description described_;
  std::int64_t buffer_count_ = 0;  // In elements.
};

AotiTarget::AotiTarget(const std::string& file, Device device) : library_(file), device_(device) {
  try {
    library_.empty_strided(Dims{1}, Dims{1}, ScalarType::Float, device);
  } catch (const Refusal& refusal) {
    throw CannotRun(fmt::format("{} cannot make a tensor on {}: {}", file, device, refusal.what()));
  }
  // A library that refuses them where it checks has no negative strides, so they are not valid in
  // the one call that it does not check.
  try {
    std::array<float, 2> pair{};
    library_.from_blob(pair.data(), Dims{2}, Dims{-1}, 1, ScalarType::Float, {});
    takes_negative_strides_ = true;
  } catch (const Refusal&) {
    takes_negative_strides_ = false;
  }
}

void AotiTarget::answer_case(const Case& test, DataUse data, Outcome& outcome) try {
  Chain(*this, test, data).run(outcome);
} catch (const Declined& declined) {
  outcome = {.verdict = Verdict::Unsupported, .message = declined.what()};
}

}  // namespace layoutcheck::aoti
