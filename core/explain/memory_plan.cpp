#include "layoutcheck/explain/memory_plan.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <span>
#include <utility>

#include "layoutcheck/tensor/layout.h"

namespace layoutcheck {
namespace {

// The sizes and strides, with size-1 dims left out and neighbours that act as one dim joined.
std::vector<std::pair<std::int64_t, std::int64_t>> coalesced(const ModelTensor& tensor) {
  std::vector<std::pair<std::int64_t, std::int64_t>> dims;
  Layout layout;
  if (!resolve_layout({tensor.sizes, tensor.dim_order}, Profile::Aten, checked_strides, layout) ||
      layout.numel == 0) {
    return dims;
  }
  for (const auto [size, stride] : std::views::zip(layout.sizes, layout.strides)) {
    if (size == 1) continue;
    if (!dims.empty() && dims.back().second == size * stride) {
      dims.back() = {dims.back().first * size, stride};
    } else {
      dims.emplace_back(size, stride);
    }
  }
  return dims;
}

Dims sizes_in_memory(const ModelTensor& tensor) {
  Dims sizes;
  for (const std::int64_t dim : tensor.dim_order) {
    if (tensor.sizes[dim] != 1) sizes.push_back(tensor.sizes[dim]);
  }
  return sizes;
}

// Two constants have equal bytes by chance if all their elements are equal, or if one is a weight
// that is tied to the transpose of the other.
bool may_be_no_view(const ModelTensor& tensor, const ModelTensor& source) {
  return !tensor.place && !tensor.external_name &&
         (!source.is_varied || sizes_in_memory(tensor) == sizes_in_memory(source));
}

// What a view has in common with its source.
struct Storage {
  std::optional<MemoryPlace> place;
  std::uint32_t data_index;
  std::optional<std::string> external_name;
  std::int64_t numel;
  ScalarType dtype;
  friend auto operator<=>(const Storage&, const Storage&) = default;
};

Storage storage_of(const ModelTensor& tensor) {
  const std::int64_t numel = count_elements(tensor.sizes, Profile::Aten).value_or(0);
  if (tensor.place) return {tensor.place, 0, {}, numel, tensor.dtype};
  return {{}, tensor.data_index, tensor.external_name, numel, tensor.dtype};
}

// Walks the instructions in order, and keeps which tensor last wrote each piece of memory.
class PlanWalk {
 public:
  explicit PlanWalk(const Program& method)
      : method_(method), is_defined_(method.values.size()), last_use_(method.values.size()) {
    for (std::size_t at = 0; at < method.instructions.size(); ++at) {
      for (const ModelTensor* const tensor : tensors_in(method.instructions[at].args)) {
        last_use_[tensor->index] = at;
      }
    }
    for (const ModelTensor* const tensor : tensors_in(method.outputs)) {
      last_use_[tensor->index] = method.instructions.size();
    }
  }

  std::vector<MisplacedView> run() && {
    for (const ModelTensor* const input : tensors_in(method_.inputs)) write(*input);
    // The exporter lists a constant or a buffer before its views.
    for (const ModelTensor& tensor : method_.tensors) {
      if (first_listed_.emplace(storage_of(tensor), &tensor).second && tensor.has_data()) {
        write(tensor);
      }
    }
    for (std::size_t at = 0; at < method_.instructions.size(); ++at) {
      const Instruction& instruction = method_.instructions[at];
      if (instruction.kind == InstructionKind::Free) continue;
      const auto tensors = tensors_in(instruction.args);
      const auto written = instruction.kind == InstructionKind::Delegate
                               ? outputs_of_delegate(tensors, at)
                               : outputs_of(instruction);
      for (const ModelTensor* const tensor : tensors) {
        if (!std::ranges::contains(written, tensor)) read(*tensor, at);
      }
      for (const ModelTensor* const tensor : written) {
        instruction.kind == InstructionKind::Move ? move(*tensors.front(), *tensor)
                                                  : write(*tensor);
      }
    }
    for (const ModelTensor* const output : tensors_in(method_.outputs)) read(*output, std::nullopt);
    return std::move(found_);
  }

 private:
  using Tensors = std::vector<const ModelTensor*>;
  struct Owner {
    const ModelTensor* tensor;
    bool was_read = false;
    bool is_elsewhere = false;
  };

  Tensors tensors_in(IntList values) const {
    Tensors tensors;
    for (const std::int64_t value : values) {
      std::ranges::copy(method_.tensors_in(value), std::back_inserter(tensors));
    }
    return tensors;
  }

  // A kernel's last argument is what it returns. One that returns nothing writes the one before.
  Tensors outputs_of(const Instruction& instruction) const {
    if (instruction.kind == InstructionKind::Jump || instruction.args.empty()) return {};
    const std::span args = instruction.args;
    if (instruction.name.starts_with("executorch_prim::et_copy_index")) {
      return tensors_in(args.first(1));
    }
    const ModelValue& last = method_.values[args.back()];
    const bool returns_nothing = last.content.is_null() && !last.entries && args.size() > 2;
    return tensors_in(args.subspan(args.size() - (returns_nothing ? 2 : 1), 1));
  }

  // The file does not say where a delegate's inputs end. An output cannot be planned over a tensor
  // that is still needed, so a value that lies on one is an input.
  Tensors outputs_of_delegate(const Tensors& tensors, std::size_t at) const {
    const auto is_input = [&](const ModelTensor* tensor) {
      const auto owner = owners_.find(storage_of(*tensor));
      return is_defined_[tensor->index] || tensor->has_data() || last_use_[tensor->index] == at ||
             (tensor->place && owner != owners_.end() &&
              (!owner->second.was_read || last_use_[owner->second.tensor->index] >= at));
    };
    std::size_t inputs = tensors.empty() ? 0 : tensors.size() - 1;
    while (inputs > 1 && !is_input(tensors[inputs - 1])) --inputs;
    return {tensors.begin() + static_cast<std::ptrdiff_t>(inputs), tensors.end()};
  }

  void write(const ModelTensor& tensor) {
    is_defined_[tensor.index] = true;
    if (tensor.place || tensor.has_data()) {
      owners_.insert_or_assign(storage_of(tensor), Owner{&tensor});
    }
  }

  // A move copies no elements. It makes the destination another name for the source.
  void move(const ModelTensor& source, const ModelTensor& destination) {
    is_defined_[destination.index] = true;
    if (destination.place && destination.place != source.place) {
      owners_.insert_or_assign(storage_of(destination), Owner{&destination, true, true});
    }
  }

  void read(const ModelTensor& tensor, std::optional<std::size_t> at) {
    const Storage storage = storage_of(tensor);
    // A buffer that starts with no values has its memory to itself.
    if (!owners_.contains(storage) && !is_defined_[tensor.index] && tensor.place) {
      write(*first_listed_.at(storage));
    }
    const auto owner = owners_.find(storage);
    if (owner == owners_.end()) return;
    owner->second.was_read = true;
    if (is_defined_[tensor.index]) return;
    is_defined_[tensor.index] = true;
    const ModelTensor& source = *owner->second.tensor;
    if (owner->second.is_elsewhere) {
      found_.push_back({&tensor, &source, at, ViewFault::SourceIsElsewhere});
    } else if (!have_same_placement(tensor, source)) {
      found_.push_back(
          {&tensor, &source, at,
           may_be_no_view(tensor, source) ? ViewFault::MaybeOtherOrder : ViewFault::OtherOrder});
    }
  }

  const Program& method_;
  std::vector<bool> is_defined_;
  std::vector<std::size_t> last_use_;
  std::map<Storage, Owner> owners_;
  std::map<Storage, const ModelTensor*> first_listed_;
  std::vector<MisplacedView> found_;
};

}  // namespace

bool have_same_placement(const ModelTensor& a, const ModelTensor& b) {
  return coalesced(a) == coalesced(b);
}

std::vector<MisplacedView> find_misplaced_views(const Program& method) {
  return PlanWalk(method).run();
}

}  // namespace layoutcheck
