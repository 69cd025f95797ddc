#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "fuzz/models/model_result.h"
#include "layoutcheck/formats/json.h"
#include "layoutcheck/model/exported_program.h"

namespace layoutcheck {

/// The start of a program, up to a node. It returns the values that the rest would read.
struct Cut {
  std::size_t node = 0;
  std::string last{};  ///< The name of that node's last result. Empty for the whole program.
  std::vector<std::string> outputs{};
};

/// Changes to an export, each of which mends a known kind of fault.
struct Remedies {
  bool row_major = false;                 ///< Inputs, weights and buffers.
  std::set<const Instruction*> cloned{};  ///< Nodes whose operands are cloned first.
  std::set<std::string> left_out{};       ///< Configs that the partitioner is not given.
  std::set<std::string> saved_buffers{};  ///< Those whose initial value goes in the file.

  friend bool operator==(const Remedies&, const Remedies&) = default;
};

/// The whole source or a cut of it, with remedies.
struct Variant {
  Remedies remedies{};
  Cut cut{};
};

/// By value: whether it depends on an input or on one of these buffers.
std::vector<bool> find_varying(const ExportedProgram& source, const std::set<std::string>& buffers);

/// In order, ending with the whole program. None splits a quantized operator, which a backend takes
/// only together with its `quantize` and `dequantize`.
std::vector<Cut> cuts_of(const ExportedProgram& source, const std::vector<bool>& varying);

/// Whether a node only converts to or from a quantized dtype.
bool is_conversion(const Instruction& node);

/// For the adapter, which runs the very lines that `fix_of` shows.
Json json_of(const ExportedProgram& source, const Variant& variant);

/// What to tell a user whose export already has `own`, for it to have `remedies`.
ModelFix fix_of(const ExportedProgram& source, const Remedies& remedies, const Remedies& own);

}  // namespace layoutcheck
