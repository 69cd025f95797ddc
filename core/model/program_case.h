#pragma once

#include "layoutcheck/model/operator_call.h"

namespace layoutcheck {

/// How a program gets an input. An exporter saves a weight or a buffer with the program.
enum class InputRole : std::uint8_t { Argument, Weight, Buffer };

constexpr auto names(InputRole) { return word_list("argument", "weight", "buffer"); }

struct ProgramInput {
  CallTensor tensor{};
  InputRole role = InputRole::Argument;
  /// The earlier input in whose memory it lies. Its own elements then overwrite that one's.
  std::optional<std::int64_t> shares{};

  friend bool operator==(const ProgramInput&, const ProgramInput&) = default;
};

struct ProgramNode {
  std::string name{};
  Argument::List args{};    ///< A `TensorId` is a value of the program.
  std::int64_t result = 0;  ///< Which is the node's value, if the operator returns several.

  friend bool operator==(const ProgramNode&, const ProgramNode&) = default;
};

enum class Quantization : std::uint8_t { Int8 };

constexpr auto names(Quantization) { return word_list("int8"); }

/// The third kind of case: a graph of ATen's operators, for an exporter or a compiler. Its values
/// are numbered from 0: each input, and then each node.
struct ProgramCase {
  static constexpr std::size_t kMostValues = 64;
  static constexpr std::int64_t kMostElements = 1 << 16;  ///< In the memory of one input.
  static constexpr Profile profile = Profile::PyTorch;    // NOLINT(readability-identifier-naming)

  std::vector<ProgramInput> inputs{};
  std::vector<ProgramNode> nodes{};
  std::vector<std::int64_t> outputs{};
  /// The inputs again, if it is called twice. A dim whose size differs is dynamic.
  std::vector<ProgramInput> second_call{};
  std::optional<Quantization> quantize{};
  bool backward = false;

  std::int64_t count_values() const { return std::ssize(inputs) + std::ssize(nodes); }
  std::size_t count_calls() const { return second_call.empty() ? 1 : 2; }
  const std::vector<ProgramInput>& inputs_of(std::size_t call) const {
    return call == 0 ? inputs : second_call;
  }

  friend bool operator==(const ProgramCase&, const ProgramCase&) = default;
};

/// The values that a node reads, in order.
inline std::vector<std::int64_t> operands_of(const ProgramNode& node) {
  std::vector<std::int64_t> values;
  for_each_tensor(node.args, [&](TensorId id) { values.push_back(std::to_underlying(id)); });
  return values;
}

}  // namespace layoutcheck
