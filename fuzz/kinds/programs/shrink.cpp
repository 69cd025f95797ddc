#include "fuzz/kinds/programs/shrink.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "fuzz/generate/arithmetic.h"

namespace layoutcheck {
namespace {

auto complexity(const Program& program) {
  std::int64_t laid_out = 0;
  std::int64_t sizes = 0;
  for (const ModelTensor& tensor : program.tensors) {
    laid_out += std::ranges::is_sorted(tensor.dim_order) && tensor.strides.empty() ? 0 : 1;
    sizes = saturating_add(sizes, rough_numel(tensor.sizes));
  }
  return std::tuple(program.instructions.size(), program.outputs.size(), laid_out, sizes);
}

// Makes each tensor that is read an input if nothing gives it, and each last result an output.
void connect(Program& program) {
  std::set<std::int64_t> given;
  std::set<std::int64_t> unread;
  program.inputs.clear();
  for (const Instruction& node : program.instructions) {
    const auto results = program.tensors_in(node.args.back());
    for (const std::int64_t arg : node.args) {
      for (const ModelTensor* const tensor : program.tensors_in(arg)) {
        const bool is_result = std::ranges::contains(results, tensor);
        is_result ? void(unread.insert(tensor->index)) : void(unread.erase(tensor->index));
        if (given.insert(tensor->index).second && !is_result && !tensor->is_constant()) {
          program.inputs.push_back(tensor->index);
        }
      }
    }
  }
  program.outputs = unread;
}

class ProgramShrinker final : public Shrinker<Program> {
 public:
  using Shrinker::Shrinker;

 protected:
  void run_passes() override {
    for (auto node = std::ssize(best_.instructions); node-- > 0;) {
      attempt([&](Program& program) {
        program.instructions.erase(program.instructions.begin() + node);
        // The plan made a view share the bytes of a tensor that may now be gone.
        for (ModelTensor& tensor : program.tensors) {
          if (!tensor.has_data()) tensor.place.reset();
        }
        connect(program);
      });
    }
    for (std::size_t i = 0; i < best_.tensors.size(); ++i) {
      attempt([&](Program& program) {
        std::ranges::sort(program.tensors[i].dim_order);
        program.tensors[i].strides.clear();
      });
      for (const std::int64_t size : Dims(best_.tensors[i].sizes)) {
        for (const std::int64_t lower : {std::int64_t{1}, std::int64_t{2}, size / 2, size - 1}) {
          if (lower >= 1 && attempt([&](Program& program) { replace(program, size, lower); })) {
            break;
          }
        }
      }
    }
  }

  // A size stands in every tensor that has it, and in the arguments that repeat it.
  static void replace(Program& program, std::int64_t size, std::int64_t lower) {
    for (ModelTensor& tensor : program.tensors) std::ranges::replace(tensor.sizes, size, lower);
    for (ModelValue& value : program.values) {
      if (size > 3 && value.content == Argument{size}) value.content = {lower};
    }
  }

  bool is_simpler(const Program& program) const override {
    return complexity(program) < complexity(best_);
  }
  bool repair(Program& program) override {
    return !program.instructions.empty() && !find_flaw(program);
  }
};

}  // namespace

Program shrink_program(Program failing, const Judge<Program>& judge) {
  return ProgramShrinker(std::move(failing), judge).run();
}

}  // namespace layoutcheck
