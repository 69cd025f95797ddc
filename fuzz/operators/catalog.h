#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reference/operators.h"

// Every operator that is known: ATen's, ExecuTorch's own, and any that a user declares.

namespace layoutcheck {

/// Something that an operator does, which its schema does not say. facts.cpp says which do.
enum class Fact : std::uint8_t {
  // These bear on how its results are compared.
  PicksAmongTies,  ///< Its indices may name any of several equal elements.
  GivesOnlyIndices,
  WritesByIndex,  ///< With repeated indices, any write may win.
  JumpsWhenSingular,
  HasManyAnswers,  ///< Threads change LAPACK's method, and so the order or signs of its results.
  MultipliesAll,
  KeepsRunningMean,  ///< Whether an infinity makes it NaN depends on the order of the elements.
  SumsAll,  ///< Each result is a sum over all of its input, and so rounds as the largest does.
  ExpandsSquares,    ///< It may take the root of x² + y² - 2xy, which rounds as the largest does.
  SavesForBackward,  ///< Its results after the first are its own notes, which a layout may change.
  Upsamples,         ///< Unless it takes the nearest, it rounds a mean, which may go either way.
  TakesNearest,
  Convolves,
  OnlyAddsAndMultiplies,
  OnlyMoves,    ///< Each result is an input's element, its negative, or a constant.
  PassesOnNan,  ///< Its result is defined for a NaN or an infinity in its first input.
  // These bear on what a large call costs.
  MultipliesMatrices,
  IsCubic,  ///< It may do as much for each element as its longest dim is long.
  // These bear on which arguments are drawn for it, and which are valid.
  // clang-format off
  Scatters, Broadcasts, Permutes, Pads, Normalizes, Shifts, Concatenates, Embeds, PoolsMaxima,
  AveragesVolumes, NeedsTargetLikeInput, NeedsMatrix,
  // clang-format on
  // These bear on random programs.
  InPrograms,
  IsCommon,       ///< Most models have it.
  ChangesLayout,  ///< A backend may hold its operands and its result channels-last.
  TakesNumber,    ///< Python passes a number as its second tensor, as in `x * 2`.
  MayCopy,        ///< It gives a view or a copy, as the layout allows.
  IsPlain,        ///< Shrinking puts it in place of others, so it does not name a cause.
  // These bear on the advice for a model.
  SetsDimOrder,
  HasOwnOutputOrder,  ///< The exporter lays out its output alike, whatever its inputs are.
  // This bears on the order of findings.
  IsInternal,  ///< PyTorch's manual does not offer it.
};

/// How a user of PyTorch can meet an operator, from the likeliest way.
enum class Exposure : std::uint8_t { Public, PublicOut, Private };
constexpr auto names(Exposure) { return word_list("public", "public-out", "private"); }

struct Operator {
  reference::OperatorSchema schema;
  std::string_view exclusion{};  ///< Why it is not compared across layouts, if it is not.
  /// Ways to give its arguments, for when random ones are not enough.
  std::vector<std::string> hints{};
  bool is_users = false;
  std::bitset<64> facts{};

  bool has(Fact fact) const { return facts[std::to_underlying(fact)]; }
  /// Whether only the arguments of a hint are known to be valid, as the operator does not check.
  bool trusts_arguments() const;
  const std::string& name() const { return schema.name; }
  /// Of its name, and so the same in every run.
  std::uint64_t digest() const;
  Exposure exposure() const;
  /// The position of an argument, if it has one of that name.
  std::optional<std::size_t> position_of(std::string_view argument) const;
};

/// Null if there is none of that name. An operator lasts as long as the process.
const Operator* find_operator(std::string_view name);

/// Adds a user's operator from its schema, which `; hints` may follow. Returns the operator of that
/// name if there is one already. Throws `InputError`.
const Operator& declare_operator(std::string_view declaration);

/// Those that were declared, by name.
std::vector<const Operator*> users_operators();

/// ATen's operators, by name.
std::vector<const Operator*> aten_operators();

/// An operator's name, with and without its namespace and its overload.
std::array<std::string_view, 4> spellings_of(std::string_view name);

/// Whether a spelling of the name matches a shell pattern.
bool matches_glob(std::string_view name, const std::string& glob);

/// Checks a call against its operator's schema, adds the arguments that have defaults, and puts
/// each in the form that a target expects. Throws `InputError` with the cause.
void bind_to_schema(OperatorCall& call);

/// The same, and also checks that its tensors can be laid out in memory.
void bind_arguments(OperatorCall& call);

/// Sets an argument named `dim_order` to the output's, as ExecuTorch's `dim_order_ops` need.
void match_dim_order_argument(const Operator& op, OperatorCall& call);

/// The control of a call: the same call with every tensor row-major, no fence and one thread.
OperatorCall control_of(const Operator& op, OperatorCall call);

/// The schema's name for the tensor at this position of a call, such as `self` or `tensors[1]`.
std::string tensor_name(const OperatorCall& call, std::size_t tensor);

}  // namespace layoutcheck
