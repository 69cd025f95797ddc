#pragma once

#include <cstddef>
#include <expected>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "layoutcheck/model/operator_call.h"
#include "layoutcheck/model/outcome.h"

// PyTorch's operators: their schemas, and calls of them.

namespace layoutcheck::reference {

enum class ParameterType : std::uint8_t {
  Tensor,
  Int,
  Float,
  Bool,
  Scalar,
  String,
  Dtype,
  MemoryFormat,
  Other
};

struct Parameter {
  std::string name;
  std::string type_text;
  ParameterType type = ParameterType::Other;  ///< Of each entry, if it is a list.
  bool is_optional = false;
  bool is_list = false;
  bool has_optional_entries = false;
  bool is_written = false;
  bool is_keyword_only = false;
  std::size_t fixed_length = 0;  ///< Of a list such as `int[2]`, or else 0.
  std::optional<Argument> default_value{};
};

struct OperatorSchema {
  std::string name;  ///< With its overload, as in `aten::flip.out`.
  std::string text;
  std::vector<Parameter> args{};
  std::vector<Parameter> out{};
  bool in_aten = false;
  bool is_random = false;
  bool is_generated = false;  ///< An overload that PyTorch derives from another, for its compilers.
  bool is_pointwise = false;
  bool returns_view = false;     ///< Of its first argument, which it does not write.
  bool returns_several = false;  ///< A tuple or a list.
  bool returns_tensors = false;
  bool changes_metadata = false;  ///< It changes an input's sizes or strides, as `t_` does.
};

/// Every operator in ATen's own namespace, by name.
std::vector<OperatorSchema> aten_schemas();

/// Reads a schema in PyTorch's notation, or returns why it is none.
std::expected<OperatorSchema, std::string> parse_schema(const std::string& text);

/// Where a tensor of a call lies.
struct Placement {
  std::span<std::byte> buffer;
  Dims strides;
};

/// Where a call runs.
struct CallDevice {
  Device device;
  /// Copies the memory there and back. A GPU needs that, and tests do it on the CPU.
  bool is_staged = false;
};

/// Makes new memory hold what calls ask, and turns off TF32. It lasts as long as the process, so
/// only one that does nothing but run calls should ask for it.
void prepare_for_calls(CallDevice where = {});

/// Whether memory that a staged call allocates there is filled. With another CUDA allocator than
/// the default, it may not be.
bool fills_new_memory(CallDevice where);

/// Calls an ATen operator, and sets the outcome's verdict and results. A staged call's tensors lie
/// in `memory`. Without `out`, an operator that takes some makes its own. It may crash the process.
void call_operator(const OperatorCall& call, std::span<std::byte> memory,
                   std::span<const Placement> placements, CallDevice where, Outcome& outcome);

}  // namespace layoutcheck::reference
