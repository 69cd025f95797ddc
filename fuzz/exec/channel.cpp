#include "fuzz/exec/channel.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

// Only the pages that are touched take memory. The largest call has 16 bytes in each element.
constexpr std::size_t kHeaderBytes = std::size_t{1} << 16U;
constexpr std::size_t kMoatBytes = std::size_t{1} << 20U;
constexpr std::size_t kRequestBytes = 32 * Channel::kWindowBytes;
constexpr std::size_t kChannelBytes = kHeaderBytes + (2 * kRequestBytes) + (16 * kMaxCallElements);

// An adapter that was built from other types does not attach, and speaks JSON Lines. Raise the
// version for a change to wire.h, or to the meaning of a field.
constexpr std::uint64_t format() {
  constexpr std::size_t kVersion = 3;
  Digester hash;
  for (const std::size_t number :
       {kVersion, sizeof(Case), sizeof(Step), sizeof(CallTensor), sizeof(OperatorCall),
        sizeof(Outcome), kCountOf<Op>, kCountOf<StepOp>, kCountOf<Reason>, kCountOf<ScalarType>,
        kCountOf<Profile>}) {
    hash.add(number);
  }
  return std::to_underlying(hash.digest());
}

struct stat status_of(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  return status;
}

[[noreturn]] void refuse_memory() {
  throw CannotRun(std::string("no memory to share with the target: ") + std::strerror(errno));
}

Descriptor new_file() {
  Descriptor file(memfd_create("layoutcheck", MFD_CLOEXEC));
  if (!file.is_open() || ftruncate(file.number(), kChannelBytes) != 0) refuse_memory();
  return file;
}

}  // namespace

Channel::Channel() : Channel(new_file()) {}

Channel::Channel(Descriptor file) : file_(std::move(file)) {
  // A kernel that overruns a neighbouring mapping then crashes before it reaches this one.
  void* const guarded = mmap(nullptr, kChannelBytes + (2 * kMoatBytes), PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (guarded == MAP_FAILED) refuse_memory();
  memory_ = {static_cast<std::byte*>(guarded) + kMoatBytes, kChannelBytes};
  if (mmap(memory_.data(), kChannelBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
           file_.number(), 0) == MAP_FAILED) {
    refuse_memory();
  }
  // A stray write in one child must not reach the channel of another.
  madvise(memory_.data(), kChannelBytes, MADV_DONTFORK);
}

Channel::~Channel() { munmap(memory_.data() - kMoatBytes, kChannelBytes + (2 * kMoatBytes)); }

std::unique_ptr<Channel> Channel::attach() {
  std::array<std::uint64_t, 3> start{};
  if (std::cmp_not_equal(status_of(kDescriptor).st_size, kChannelBytes) ||
      pread(kDescriptor, start.data(), sizeof start, 0) != sizeof start ||
      start != std::array<std::uint64_t, 3>{format(), status_of(STDIN_FILENO).st_ino,
                                            status_of(STDOUT_FILENO).st_ino}) {
    return nullptr;
  }
  std::unique_ptr<Channel> channel(new Channel(Descriptor(kDescriptor)));
  mprotect(channel->requests().data(), kRequestBytes, PROT_READ);
  channel->header().is_attached = 1;
  return channel;
}

int Channel::offer(const Pipe& input, const Pipe& output) {
  header().format = format();
  header().input_pipe = status_of(input.read_end.number()).st_ino;
  header().output_pipe = status_of(output.write_end.number()).st_ino;
  header().is_attached = 0;
  return file_.number();
}

std::span<std::byte> Channel::requests() { return memory_.subspan(kHeaderBytes, kRequestBytes); }

std::span<std::byte> Channel::answers() { return memory_.subspan(kHeaderBytes + kRequestBytes); }

}  // namespace layoutcheck
