#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/kinds/calls/reproducer.h"
#include "fuzz/operators/catalog.h"
#include "fuzz/operators/values.h"
#include "layoutcheck/formats/json.h"

namespace layoutcheck {
namespace {

constexpr std::string_view kCppProgram = R"text(// {summary}
// Link with ExecuTorch's runtime and kernels: executorch::runtime, executorch::kernels_optimized
// and executorch::kernels_quantized in its Python package.
#include <executorch/extension/tensor/tensor.h>
#include <executorch/runtime/core/evalue.h>
#include <executorch/runtime/kernel/kernel_runtime_context.h>
#include <executorch/runtime/kernel/operator_registry.h>
#include <executorch/runtime/platform/runtime.h>
{includes}
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

using namespace executorch::aten;
using namespace executorch::extension;
using namespace executorch::runtime;

// A tensor in the middle of a larger buffer. A complex element has `parts` = 2 numbers.
template <class T>
struct Operand {{
  Operand(const char* name, ScalarType type, std::vector<int32_t> sizes, std::vector<uint8_t> order,
          std::vector<double> values, int parts = 1)
      : name(name), parts(parts), buffer({buffer_size}),
        tensor(make_tensor_ptr(sizes, buffer.data() + 64, order, {{}}, type)) {{
    std::fill_n(reinterpret_cast<char*>(buffer.data()), buffer.size() * sizeof(T), 90);
    for (size_t i = 0; i < values.size(); ++i) at(i) = T(values[i]);
    before = buffer;
  }}
  // The ith number in logical order.
  T& at(size_t i) {{
    size_t offset = 0, rest = i / parts;
    for (int dim = tensor->dim(); dim-- > 0; rest /= tensor->size(dim)) {{
      offset += rest % tensor->size(dim) * tensor->strides()[dim];
    }}
    return tensor->template mutable_data_ptr<T>()[offset * parts + i % parts];
  }}
  // Adds an output's numbers to the results. False if any other number in the buffer has changed.
  bool is_intact(bool written, std::vector<double>& results) {{
    const size_t count = written ? tensor->numel() * parts : 0;
    for (size_t i = 0; i < count; ++i) results.push_back(double(at(i)));
    std::copy_n(buffer.begin() + 64, count, before.begin() + 64);
    if (std::memcmp(buffer.data(), before.data(), buffer.size() * sizeof(T)) == 0) return true;
    std::printf(written ? "it writes outside %s\n" : "it changes its input %s\n", name);
    return false;
  }}
  const char* name;
  size_t parts;
  std::vector<T> buffer, before;
  TensorPtr tensor;
}};

template <class T>
EValue list(std::vector<EValue> entries) {{
  auto* const boxed = new EValue*[entries.size() + 1];
  for (size_t i = 0; i < entries.size(); ++i) boxed[i] = new EValue(entries[i]);
  auto* const unboxed = static_cast<T*>(calloc(entries.size() + 1, sizeof(T)));
  return EValue(new BoxedEvalueList<T>(boxed, unboxed, entries.size()));
}}

{helpers}std::vector<double> run(bool row_major) {{
  const auto order = [&](std::vector<uint8_t> dims) {{ return row_major ? decltype(dims)() : dims; }};
{tensors}  std::vector<EValue> values{{{arguments}}};
  std::vector<EValue*> stack;
  for (EValue& value : values) stack.push_back(&value);
  std::vector<uint8_t> scratch(1 << 24);
  MemoryAllocator temporary(scratch.size(), scratch.data());
  KernelRuntimeContext context(nullptr, &temporary);
  // As in the runtime, the dtypes and dim orders of the tensors may choose the kernel.
  std::vector<TensorMeta> key;
  for (EValue& value : values) {{
    if (!value.isTensor()) continue;
    const auto dims = value.toTensor().dim_order();
    key.emplace_back(value.toTensor().scalar_type(), Span<uint8_t>(const_cast<uint8_t*>(dims.data()), dims.size()));
  }}
  get_op_function_from_registry({name}, {{key.data(), key.size()}}).get()(context, {{stack.data(), stack.size()}});
  if (context.failure_state() != Error::Ok) {{
    std::puts("the kernel refuses the call");
    std::exit(row_major ? 2 : 0);
  }}
  std::vector<double> results;
  if (!({checks})) std::exit(row_major ? 2 : 1);
  return results;
}}

int main() {{
  runtime_init();
  const std::vector<double> expected = {expected};
  const size_t first = {first};
  std::puts("{start}");
  std::fflush(stdout);
  const std::vector<double> actual = run(false);
  for (size_t i = 0; i < expected.size(); ++i) {{
    const bool is_near = !(std::abs(actual.at(first + i) - expected[i]) > {tolerance:.3g});
    if (is_near && std::isnan(actual[first + i]) == std::isnan(expected[i])) continue;
    std::printf("element %zu is %g, expected %g\n", first + i, actual[first + i], expected[i]);
    return 1;
  }}
  std::puts("{end}");
}}
)text";

constexpr std::string_view kCppSpread = R"text(// Evenly spaced numbers, in a shuffled order.
std::vector<double> spread(uint64_t count, double least, double unit, uint64_t seed, bool are_whole) {{
  std::vector<double> numbers;
  for (uint64_t i = 0; i < count; ++i) {{
    const double above = ((seed + i * {}) % count + 0.25) * unit;
    numbers.push_back(least + (are_whole ? std::floor(above) : above));
  }}
  return numbers;
}}

)text";

constexpr std::string_view kCppFence = R"text(// Moves a tensor's last element to the end of a page.
void fence(Tensor& tensor) {{
  const size_t room = (tensor.nbytes() / 65536 + 1) * 65536;
  char* const end = room + static_cast<char*>(mmap(nullptr, 2 * room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
{}  tensor.unsafeGetTensorImpl()->set_data(std::memcpy(end - tensor.nbytes(), tensor.const_data_ptr(), tensor.nbytes()));
}}

)text";

std::string number_type_text(ScalarType dtype) {
  if (dtype == ScalarType::Bool) return "uint8_t";
  if (dtype == ScalarType::Half || dtype == ScalarType::BFloat16) {
    return dtype == ScalarType::Half ? "Half" : "BFloat16";
  }
  if (is_floating(number_type(dtype))) {
    return number_type(dtype) == ScalarType::Float ? "float" : "double";
  }
  return fmt::format("{}_t", dtype);
}

std::string double_text(double number) {
  if (std::isfinite(number)) return dump(number);
  return std::isnan(number) ? "double(NAN)" : number > 0 ? "HUGE_VAL" : "-HUGE_VAL";
}

std::string doubles_text(const std::vector<double>& numbers) {
  return fmt::format("{{{}}}", fmt::join(numbers | std::views::transform(double_text), ", "));
}

bool is_worked_out(const CallTensor& tensor) { return is_spread(tensor) && tensor.repeats.empty(); }

std::string input_text(const CallTensor& tensor) {
  if (!is_worked_out(tensor)) return doubles_text(numbers_in(tensor));
  const Spread numbers = spread_of(tensor);
  return fmt::format("spread({}, {}, {}, {}, {})", numbers.count, dump(numbers.least),
                     dump(numbers.unit), tensor.seed, !is_floating(number_type(tensor.dtype)));
}

std::string argument_text(const Argument& argument, const reference::Parameter& parameter) {
  return std::visit(
      [&]<class Value>(const Value& value) -> std::string {
        if constexpr (std::same_as<Value, std::monostate>) {
          return "EValue()";
        } else if constexpr (std::same_as<Value, TensorId>) {
          return fmt::format("EValue(*t{}.tensor)", std::to_underlying(value));
        } else if constexpr (std::same_as<Value, std::int64_t>) {
          return fmt::format("EValue(int64_t{{{}}})", value);
        } else if constexpr (std::same_as<Value, std::string>) {
          if (parameter.type == reference::ParameterType::Dtype) {
            return fmt::format("EValue(int64_t{{{}}}) /* {} */",
                               index_of(from_name<ScalarType>(value).value()), value);
          }
          return fmt::format("EValue(new executorch::runtime::ArrayRef<char>({}, {}))", dump(value),
                             value.size());
        } else if constexpr (std::same_as<Value, Argument::List>) {
          using enum reference::ParameterType;
          if (parameter.type == Bool || parameter.type == Float) {
            const auto plain = [](const Argument& entry) {
              return entry.is<bool>() ? dump(*entry.as<bool>()) : double_text(*entry.as<double>());
            };
            return fmt::format(
                "EValue(new executorch::runtime::ArrayRef<{0}>(new {0}[{1}]{{{2}}}, {1}))",
                parameter.type == Bool ? "bool" : "double", value.size(),
                fmt::join(value | std::views::transform(plain), ", "));
          }
          const auto text_of = [&](const Argument& entry) {
            return argument_text(entry, parameter);
          };
          return fmt::format("list<{}>({{{}}})",
                             parameter.type != Tensor         ? "int64_t"
                             : parameter.has_optional_entries ? "std::optional<Tensor>"
                                                              : "Tensor",
                             fmt::join(value | std::views::transform(text_of), ", "));
        } else if constexpr (std::same_as<Value, double>) {
          return fmt::format("EValue({})", double_text(value));
        } else {
          return fmt::format("EValue({})", dump(value));
        }
      },
      argument.value);
}

}  // namespace

std::string cpp_reproducer(const Demonstration& shown) {
  const OperatorCall& call = shown.call;
  const Operator& op = *find_operator(call.name);
  std::string tensors;
  std::vector<std::string> checks;
  std::int64_t longest = 0;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const CallTensor& tensor = call.tensors[i];
    longest = std::max(longest, 2 * rough_numel(tensor.sizes));
    tensors += fmt::format(
        "  Operand<{}> t{}({}, ScalarType({}) /* {} */, {{{}}}, order({{{}}}), {}{});\n",
        number_type_text(tensor.dtype), i, dump(tensor_name(call, i)), index_of(tensor.dtype),
        tensor.dtype, fmt::join(tensor.sizes, ", "), fmt::join(tensor.dim_order, ", "),
        i < count_inputs(call) ? input_text(tensor) : "{}", is_complex(tensor.dtype) ? ", 2" : "");
    checks.push_back(fmt::format("t{}.is_intact({}, results)", i, tensor.written));
    if (tensor.is_fenced) tensors += fmt::format("  if (!row_major) fence(*t{}.tensor);\n", i);
  }
  std::string includes;
  std::string helpers;
  if (std::ranges::any_of(std::span(call.tensors).first(count_inputs(call)), is_worked_out)) {
    helpers += fmt::format(kCppSpread, Spread::kShuffle);
  }
  if (has_threads(call)) {
    includes +=
        "#include <executorch/extension/threadpool/threadpool_guard.h>  // Link its library too.\n";
    tensors += fmt::format("  threadpool::NoThreadPoolGuard::set_enabled({});\n",
                           call.threads > 1 ? "row_major" : "true");
  }
  if (std::ranges::any_of(call.tensors, &CallTensor::is_fenced)) {
    includes += "#include <sys/mman.h>\n";
    helpers +=
        fmt::format(kCppFence, shown.reads_outside ? "  mprotect(end, room, PROT_NONE);\n" : "");
  }
  const OperatorCall control = control_of(op, call);
  std::vector<std::string> arguments;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    arguments.push_back(argument_text(call.args[i], op.schema.args[i]));
    if (control.args[i] != call.args[i]) {
      arguments.back() =
          fmt::format("row_major ? {} : {}", argument_text(control.args[i], op.schema.args[i]),
                      arguments.back());
    }
  }
  for (std::size_t i = 0; i < call.out.size(); ++i) {
    arguments.push_back(argument_text(call.out[i], op.schema.out[i]));
  }
  if (!call.name.starts_with("executorch_prim::")) {
    const auto returned = returned_tensor(call);
    arguments.push_back(
        (returned ? argument_text(Argument{*returned}, reference::Parameter{}) : "EValue()") +
        " /* what it returns */");
  }
  return fmt::format(
      kCppProgram, fmt::arg("summary", shown.summary), fmt::arg("buffer_size", longest + 128),
      fmt::arg("includes", includes), fmt::arg("helpers", helpers),
      fmt::arg("first", shown.expected ? shown.expected->first : 0), fmt::arg("tensors", tensors),
      fmt::arg("arguments", fmt::join(arguments, ",\n                             ")),
      fmt::arg("name", dump(call.name)), fmt::arg("checks", fmt::join(checks, " && ")),
      fmt::arg("tolerance", shown.tolerance),
      fmt::arg("expected", shown.expected
                               ? doubles_text(shown.expected->numbers) + " /* from PyTorch */"
                               : "run(true)"),
      fmt::arg("start", shown.expected ? "every tensor is row-major" : "row-major, the call works"),
      fmt::arg("end", shown.expected ? "the call works" : "the layout makes no difference"));
}

}  // namespace layoutcheck
