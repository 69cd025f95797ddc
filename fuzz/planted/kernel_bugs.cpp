#include "fuzz/planted/kernel_bugs.h"
#include "fuzz/operators/strides.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "fuzz/adapters/libtorch/target.h"
#include "fuzz/generate/arithmetic.h"
#include "fuzz/kinds/calls/call_checker.h"
#include "fuzz/operators/call_generator.h"
#include "fuzz/operators/memory.h"
#include "layoutcheck/tensor/half.h"

namespace layoutcheck::planted {

struct Operand {
  Half* data;
  Dims sizes;
  Dims strides;
  std::int64_t storage_offset;

  std::int64_t numel() const { return rough_numel(sizes); }
  // Of the element at this place in logical order.
  std::int64_t position(std::int64_t index) const {
    std::int64_t sum = 0;
    for (std::size_t dim = sizes.size(); dim-- > 0; index /= sizes[dim]) {
      sum += index % sizes[dim] * strides[dim];
    }
    return sum;
  }
  Half& operator[](std::int64_t index) const { return data[position(index)]; }
  auto indices() const { return std::views::iota(std::int64_t{0}, numel()); }
  bool is_dense() const {
    return numel() > 0 && position(numel() - 1) == numel() - 1 &&
           !std::ranges::contains(strides, 0);
  }
};

namespace {

using Operands = std::span<const Operand>;

Half negated(Half value) { return Half(-static_cast<float>(value)); }

void neg(const Operand& in, const Operand& out) {
  for (const std::int64_t i : out.indices()) out[i] = negated(in[i]);
}

// Reads that a bug would take past the tensor stay inside it, so that this process survives.
Half read_flat(const Operand& in, std::int64_t index) {
  return in.data[std::min(index, in.position(in.numel() - 1))];
}

void reads_row_major(Operands t) {
  for (const std::int64_t i : t[1].indices()) t[1][i] = negated(read_flat(t[0], i));
}

void writes_row_major(Operands t) {
  if (!t[1].is_dense()) return neg(t[0], t[1]);
  for (const std::int64_t i : t[1].indices()) t[1].data[i] = negated(t[0][i]);
}

void drops_offset(Operands t) {
  Operand in = t[0];
  in.data -= in.storage_offset;
  neg(in, t[1]);
}

void flat_if_both_are_dense(Operands t) {
  if (!t[0].is_dense() || !t[1].is_dense()) return neg(t[0], t[1]);
  for (const std::int64_t i : t[1].indices()) t[1].data[i] = negated(t[0].data[i]);
}

void vector_loop_assumes_unit_stride(Operands t) {
  neg(t[0], t[1]);
  const std::int64_t width = t[0].sizes.empty() ? 1 : t[0].sizes[t[0].sizes.size() - 1];
  if (width < 16) return;
  for (const std::int64_t i : t[1].indices()) {
    const std::int64_t column = i % width;
    t[1][i] = negated(read_flat(t[0], t[0].position(i - column) + column));
  }
}

void zero_stride_becomes_one(Operands t) {
  Operand in = t[0];
  std::ranges::replace(in.strides, 0, 1);
  for (const std::int64_t i : t[1].indices()) t[1][i] = negated(read_flat(t[0], in.position(i)));
}

void clears_gaps_of_output(Operands t) {
  if (t[1].numel() > 0) std::fill(t[1].data, &t[1][t[1].numel() - 1], Half(0.0F));
  neg(t[0], t[1]);
}

void packs_input_in_place(Operands t) {
  neg(t[0], t[1]);
  if (!t[0].is_dense()) return;
  for (const std::int64_t i : t[1].indices()) t[0].data[i] = negated(t[1][i]);
}

// Right, though every layout rounds differently.
void sums_in_memory_order(Operands t) {
  std::vector<std::int64_t> positions;
  for (const std::int64_t i : t[0].indices()) positions.push_back(t[0].position(i));
  std::ranges::sort(positions);
  Half sum(0.0F);
  for (const std::int64_t position : positions) {
    sum = Half(static_cast<float>(sum) + static_cast<float>(t[0].data[position]));
  }
  t[1][0] = sum;
}

constexpr std::string_view kNeg = "aten::neg.out";
constexpr auto kKernels = std::to_array<Kernel>({
    {"reads-row-major", kNeg, reads_row_major, Symptom::WrongElements},
    {"writes-row-major", kNeg, writes_row_major, Symptom::WrongElements},
    {"drops-offset", kNeg, drops_offset, Symptom::WrongElements},
    {"flat-if-both-are-dense", kNeg, flat_if_both_are_dense, Symptom::WrongElements},
    {"vector-loop-assumes-unit-stride", kNeg, vector_loop_assumes_unit_stride,
     Symptom::WrongElements},
    {"zero-stride-becomes-one", kNeg, zero_stride_becomes_one, Symptom::WrongElements},
    {"clears-gaps-of-output", kNeg, clears_gaps_of_output, Symptom::WritesOutside},
    {"packs-input-in-place", kNeg, packs_input_in_place, Symptom::ChangesInput},
    {"follows-the-strides", kNeg, [](Operands t) { neg(t[0], t[1]); }},
    {"sums-in-memory-order", "aten::sum.out", sums_in_memory_order},
});

class KernelTarget final : public LocalTarget {
 public:
  explicit KernelTarget(const Kernel& kernel) : kernel_(kernel) {}

  Outcome describe() override {
    return {.verdict = Verdict::Accept, .operator_list = {std::string(kernel_.op)}};
  }

 protected:
  void answer_call(const OperatorCall& call, Outcome& outcome) override {
    // These kernels know no lazy bit, and a longer sum in 16 bits can be off by half.
    const std::int64_t most = kernel_.op == kNeg ? 2500 : 200;
    const auto is_declined = [&](const CallTensor& tensor) {
      return tensor.is_negative || rough_numel(tensor.sizes) > most;
    };
    if (std::ranges::any_of(call.tensors, is_declined) || !memory_.prepare(call, outcome)) {
      return LocalTarget::answer_call(call, outcome);
    }
    std::vector<Operand> operands;
    for (const CallTensor& tensor : call.tensors) {
      if (tensor.dtype != ScalarType::Half) return LocalTarget::answer_call(call, outcome);
      operands.push_back({reinterpret_cast<Half*>(memory_.first_element(operands.size())),
                          tensor.sizes, strides_of(tensor), tensor.storage_offset});
    }
    kernel_.run(operands);
    const Operand& out = operands.back();
    outcome.verdict = Verdict::Accept;
    outcome.call_results.push_back(read_result(out.data, out.sizes, out.strides, ScalarType::Half));
    memory_.check(outcome);
  }

 private:
  const Kernel& kernel_;
  CallMemory memory_;
};

}  // namespace

std::span<const Kernel> all_kernels() { return kKernels; }

KernelHunt hunt(const Kernel& kernel, std::uint64_t seed, std::uint64_t calls) {
  const Operator* const op = find_operator(kernel.op);
  const auto aten = make_libtorch_target(std::chrono::seconds(20));
  const auto target = std::make_shared<KernelTarget>(kernel);
  CallChecker checker(target, aten, aten);
  const CallPlan plan{seed, {op}, Profile::PyTorch};
  CallGenerator generator(plan, aten);
  FindingBook book(checker, std::nullopt);
  KernelHunt result;
  std::vector<CaseRun> group(plan.group_size(), {.test = OperatorCall{}});
  for (std::uint64_t index = 0; index < calls && book.findings().empty();) {
    for (CaseRun& case_run : group) generator.make(index++, std::get<OperatorCall>(case_run.test));
    checker.check(group);
    for (const CaseRun& case_run : group) {
      if (const auto& failure = case_run.grade.failure) {
        book.add({*failure, [&] { return case_run.test; }});
      } else if (case_run.grade.checked) {
        ++result.compared;
        const Outcome control = target->run_call(control_of(*op, case_run.call()));
        if (case_run.actual.call_results != control.call_results) ++result.rounded_differently;
      }
    }
  }
  result.findings = book.findings();
  return result;
}

}  // namespace layoutcheck::planted
