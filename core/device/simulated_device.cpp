#include "layoutcheck/device/simulated_device.h"

#include <sys/mman.h>

#include <cstring>
#include <utility>

namespace layoutcheck {
namespace {

constexpr std::size_t kAlignment = 256;
constexpr std::byte kUninitialised{0xCD};

// Leaves a gap, so that a pointer just past one allocation is in no other.
constexpr std::size_t padded(std::size_t nbytes) {
  return ((nbytes / kAlignment) + 1) * kAlignment;
}

std::size_t offset_in(const std::byte* address_space, const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer) -
         reinterpret_cast<std::uintptr_t>(address_space);
}

}  // namespace

SimulatedDevice::~SimulatedDevice() {
  if (address_space_ != nullptr) munmap(address_space_, kCapacity);
}

DeviceResult<void> SimulatedDevice::begin_call(DeviceIndex index) {
  const bool fails = calls_until_failure_ == 1;
  if (calls_until_failure_ > 0) --calls_until_failure_;
  if (fails) {
    return std::unexpected(kInjectedFailure);
  }
  if (index < 0 || index >= device_count_) return std::unexpected(kNoSuchDevice);
  return {};
}

std::optional<std::size_t> SimulatedDevice::find_room(std::size_t from, std::size_t nbytes) const {
  if (nbytes >= kCapacity) return std::nullopt;
  for (auto next = allocations_.lower_bound(from);
       next != allocations_.end() && next->first < from + padded(nbytes); ++next) {
    from = next->first + padded(next->second.bytes.size());
  }
  return from + padded(nbytes) <= kCapacity ? std::optional(from) : std::nullopt;
}

DeviceResult<void*> SimulatedDevice::allocate(std::size_t nbytes, DeviceIndex index) {
  const std::scoped_lock lock(mutex_);
  if (const auto ready = begin_call(index); !ready) return std::unexpected(ready.error());
  if (address_space_ == nullptr) {
    void* const pages = mmap(nullptr, kCapacity, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return std::unexpected(kOutOfMemory);
    address_space_ = static_cast<std::byte*>(pages);
  }
  // Addresses are reused as late as can be, so that a stale pointer stays invalid.
  auto offset = find_room(next_offset_, nbytes);
  if (!offset) offset = find_room(0, nbytes);
  if (!offset) return std::unexpected(kOutOfMemory);
  next_offset_ = *offset + padded(nbytes);
  allocations_.emplace(*offset, Allocation{std::vector(nbytes, kUninitialised), index});
  ++ledger_.live_allocations;
  return address_space_ + *offset;
}

void SimulatedDevice::deallocate(void* data, DeviceIndex index) {
  const std::scoped_lock lock(mutex_);
  const auto found = allocations_.find(offset_in(address_space_, data));
  if (found == allocations_.end()) {
    ++ledger_.double_frees;
    return;
  }
  if (found->second.index != index) ++ledger_.wrong_index_frees;
  allocations_.erase(found);
  --ledger_.live_allocations;
}

std::byte* SimulatedDevice::translate(const void* pointer, std::int64_t skip, std::size_t nbytes,
                                      DeviceIndex index) {
  const std::size_t offset = offset_in(address_space_, pointer);
  if (auto found = allocations_.upper_bound(offset); found != allocations_.begin()) {
    auto& [start, allocation] = *--found;
    const std::size_t within = offset - start + static_cast<std::size_t>(skip);
    const std::size_t length = allocation.bytes.size();
    if (allocation.index == index && within <= length && nbytes <= length - within) {
      return allocation.bytes.data() + within;
    }
  }
  ++ledger_.bad_accesses;
  return nullptr;
}

DeviceResult<void> SimulatedDevice::copy_host_to_device(void* to, const void* from,
                                                        std::size_t nbytes, DeviceIndex index) {
  const std::scoped_lock lock(mutex_);
  if (const auto ready = begin_call(index); !ready) return ready;
  std::byte* const bytes = translate(to, 0, nbytes, index);
  if (bytes == nullptr) return std::unexpected(kBadAccess);
  std::memcpy(bytes, from, nbytes);
  return {};
}

DeviceResult<void> SimulatedDevice::copy_device_to_host(void* to, const void* from,
                                                        std::size_t nbytes, DeviceIndex index) {
  const std::scoped_lock lock(mutex_);
  if (const auto ready = begin_call(index); !ready) return ready;
  const std::byte* const bytes = translate(from, 0, nbytes, index);
  if (bytes == nullptr) return std::unexpected(kBadAccess);
  std::memcpy(to, bytes, nbytes);
  return {};
}

DeviceResult<void> SimulatedDevice::gather(void* to, const void* from, const GatherPlan& plan,
                                           DeviceIndex index) {
  const std::scoped_lock lock(mutex_);
  const auto itemsize = static_cast<std::size_t>(plan.itemsize);
  for (std::int64_t i = 0; i < plan.numel; ++i) {
    std::byte* const slot = translate(to, i * plan.itemsize, itemsize, index);
    const std::byte* const element = translate(from, gather_offset(plan, i), itemsize, index);
    if (slot == nullptr || element == nullptr) return std::unexpected(kBadAccess);
    std::memcpy(slot, element, itemsize);
  }
  return {};
}

DeviceLedger SimulatedDevice::ledger() const {
  const std::scoped_lock lock(mutex_);
  return ledger_;
}

void SimulatedDevice::fail_nth_call(std::int64_t n) {
  const std::scoped_lock lock(mutex_);
  calls_until_failure_ = n;
}

bool SimulatedDevice::stop_failing() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(calls_until_failure_, 0) == 0;
}

}  // namespace layoutcheck
