#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "layoutcheck/model/dims.h"
#include "layoutcheck/model/dtype.h"
#include "layoutcheck/model/dynamism.h"
#include "layoutcheck/model/operator_call.h"

// A graph of operator calls, and the data files (.ptd) that may hold its weights.

namespace layoutcheck {

/// Where the exporter's memory plan puts a tensor.
struct MemoryPlace {
  std::uint32_t arena = 0;
  std::uint64_t offset = 0;
  friend auto operator<=>(const MemoryPlace&, const MemoryPlace&) = default;
};

/// A tensor among the values of a program.
struct ModelTensor {
  std::int64_t index = 0;
  Dims sizes{};  ///< Upper bounds, unless it is static.
  Dims dim_order{};
  ScalarType dtype = ScalarType::Float;
  Dynamism dynamism = Dynamism::Static;
  std::int64_t storage_offset = 0;
  bool has_dim_order = true;
  std::optional<MemoryPlace> place{};
  std::uint32_t data_index = 0;  ///< Of its elements in the program, or 0 if they are not there.
  std::optional<std::string> external_name{};  ///< Of its elements in a data file.
  /// In logical order, if it is a small constant of int32, int64 or bool, such as an index.
  std::vector<double> elements{};
  bool is_varied = false;  ///< A constant that is not row-major, and whose first elements differ.
  Dims strides{};          ///< Empty for the dense ones of its dim order.
  std::span<const std::uint8_t> bytes{};  ///< Its saved elements, as they lie in the file.

  bool has_data() const { return data_index > 0 || external_name; }
  bool is_constant() const { return has_data() && !place; }
};

/// One entry of a program's table of values.
struct ModelValue {
  Argument content{};  ///< A `TensorId` is a position in the program's `tensors`.
  /// Set for a list of other values, by their indices. -1 is a null.
  std::optional<std::vector<std::int64_t>> entries{};
};

/// Where the model's Python code makes a call. A part that is not known is empty, or 0.
struct SourceLine {
  std::string file{};
  std::int64_t line = 0;
  std::string code{};
  std::string module{};  ///< Such as `blocks.0.attn (Attention)`.

  friend bool operator==(const SourceLine&, const SourceLine&) = default;
};

enum class InstructionKind : std::uint8_t { Kernel, Delegate, Move, Jump, Free };

struct Instruction {
  InstructionKind kind = InstructionKind::Kernel;
  std::uint32_t chain = 0;
  std::uint32_t index = 0;  ///< In its chain.
  std::string name{};       ///< A kernel's operator, or a delegate's backend.
  /// Indices of values. A kernel's are its schema's arguments, and then what it returns. A
  /// delegate's are its inputs and then its outputs. A move's are its source and its destination.
  std::vector<std::int64_t> args{};
  std::int64_t destination = 0;  ///< The position that a jump goes to, unless its value is true.
  std::span<const std::uint8_t> data{};  ///< What a delegate was compiled to.
  SourceLine source{};
};

/// One method of a model, or the graph of an exported program.
struct Program {
  std::string name;
  std::vector<ModelTensor> tensors{};
  Dims inputs{};  ///< Indices of values, not all of which are tensors.
  Dims outputs{};
  std::vector<ModelValue> values{};
  std::vector<Instruction> instructions{};  ///< Of all its chains, in order.
  std::uint32_t schema_version = 0;         ///< Of its file.
  /// All those of its file, by name, if it calls a delegate.
  std::map<std::string_view, std::span<const std::uint8_t>> delegate_weights{};
  std::shared_ptr<const void> mapping{};  ///< Keeps the file's bytes in memory.

  /// Each adds a value, and returns its index.
  std::int64_t add(ModelValue value) {
    values.push_back(std::move(value));
    return std::ssize(values) - 1;
  }
  std::int64_t add(ModelTensor tensor) {
    tensor.index = std::ssize(values);
    tensors.push_back(std::move(tensor));
    return add(ModelValue{{static_cast<TensorId>(tensors.size() - 1)}});
  }

  /// Null if the value is no tensor.
  const ModelTensor* tensor_at(std::int64_t value) const {
    const auto* const id = value < 0 ? nullptr : values[value].content.as<TensorId>();
    return id == nullptr ? nullptr : &tensors[static_cast<std::size_t>(*id)];
  }
  /// The value itself if it is a tensor, or the tensors that it lists.
  std::vector<const ModelTensor*> tensors_in(std::int64_t value) const {
    std::vector<const ModelTensor*> found;
    for (const std::int64_t entry : values[value].entries.value_or(std::vector{value})) {
      if (const ModelTensor* const tensor = tensor_at(entry)) found.push_back(tensor);
    }
    return found;
  }
};

/// The verifier: what is wrong with a program, as words that follow its name. Other code may then
/// trust its indices.
std::optional<std::string> find_flaw(const Program& program);

using Model = std::vector<Program>;

/// A named run of bytes in a data file.
struct DataEntry {
  std::string name;
  std::uint64_t bytes = 0;
  std::optional<ModelTensor> tensor{};  ///< Unset for bytes that only a delegate can read.
};

struct DataFile {
  std::vector<DataEntry> entries;
  std::uint32_t schema_version = 0;
};

}  // namespace layoutcheck
