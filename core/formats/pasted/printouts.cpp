#include "layoutcheck/formats/pasted/printouts.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>

#include "layoutcheck/formats/pasted/unread.h"
#include "layoutcheck/model/names.h"

namespace layoutcheck {
namespace {

using Kind = Token::Kind;
using enum PrintedKey;

// More lines than this with no field end a printout.
constexpr std::int64_t kMostLinesApart = 3;
constexpr std::size_t kMostAsked = 16;

// The lines of NumPy's `flags` and `info` that have no field, and do not end a printout.
constexpr auto kNumPyLines = word_list("_CONTIGUOUS :", "contiguous:", "fortran:", "byteswap:");

// Turns `a.shape, b.shape, a.stride(), b.stride()` into one tensor's fields and then the other's.
template <class Field>
void group_by_tensor(std::vector<Field>& fields) {
  if (fields.size() < 4 || fields[0].key != fields[1].key) return;
  std::array<int, kPrintedKeys> seen{};
  std::multimap<int, Field> by_tensor;
  for (Field& field : fields) {
    const int tensor = seen[std::to_underlying(field.key)]++;
    by_tensor.emplace(tensor, std::move(field));
  }
  std::ranges::move(by_tensor | std::views::values, fields.begin());
}

bool is_number_or_list(const Token& token) {
  return token.kind == Kind::List || token.kind == Kind::TorchSize || token.kind == Kind::Integer;
}

}  // namespace

// For a value with no name, as `print(x.shape, x.stride(), x.dtype)` gives them.
std::optional<PrintedKey> PrintoutReader::key_by_place(const std::vector<Token>& tokens,
                                                       std::size_t at,
                                                       const std::vector<Field>& earlier) const {
  const Token& token = tokens[at];
  const Token* const next = at + 1 < tokens.size() ? &tokens[at + 1] : nullptr;
  const auto count = [&](PrintedKey key) { return std::ranges::count(earlier, key, &Field::key); };
  if (token.kind == Kind::TorchSize) return Sizes;
  if (token.kind == Kind::Dtype &&
      (!earlier.empty() || tokens.size() == 1 || (next != nullptr && is_number_or_list(*next)))) {
    return Dtype;
  }
  if (!token.is_tuple()) return std::nullopt;
  if (count(Sizes) > count(Strides) ||
      (next != nullptr && next->kind == Kind::TorchSize && earlier.empty())) {
    return Strides;
  }
  if (next != nullptr && next->is_tuple()) return Sizes;
  if (at == 0) return open_[Sizes] && !open_[Strides] ? Strides : Sizes;
  return std::nullopt;
}

std::vector<PrintoutReader::Field> PrintoutReader::fields_in(const std::vector<Token>& tokens) {
  std::vector<Field> fields;
  std::vector<Field> earlier_names = std::exchange(asked_, {});
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    const auto answers = [&](std::vector<Field>& names) {
      const auto name =
          std::ranges::find_if(names, [&](const Field& field) { return token.can_be(field.key); });
      if (name == names.end()) return false;
      fields.push_back({name->key, name->owner, true, std::string(token.text)});
      names.erase(name);
      return true;
    };
    if (token.kind == Kind::Name) {
      const Token* const next = at + 1 < tokens.size() ? &tokens[at + 1] : nullptr;
      Field field{token.key, std::string(token.owner), true};
      const bool ends_list_of_names = !asked_.empty() && tokens[at - 1].kind == Kind::Name;
      if (next != nullptr && next->can_be(token.key) && !ends_list_of_names) {
        field.value = tokens[++at].text;
        fields.push_back(std::move(field));
      } else if ((next == nullptr || next->kind != Kind::Integer) && asked_.size() < kMostAsked) {
        asked_.push_back(std::move(field));  // But not the word of "batch size 32".
      }
    } else if (token.kind == Kind::Integer || token.kind == Kind::None) {
      // These are common, so one answers only a prompt, and only alone or beside another value.
      if (at == 0 ? tokens.size() == 1
                  : !fields.empty() && fields.back().value == tokens[at - 1].text) {
        answers(earlier_names);
      }
    } else if (!answers(asked_) && !answers(earlier_names)) {
      if (const auto key = key_by_place(tokens, at, fields)) {
        fields.push_back({*key, "", false, std::string(token.text)});
      }
    }
  }
  return fields;
}

bool PrintoutReader::fits(const Field& field) const {
  return !open_[field.key] &&
         (field.owner.empty() || open_.owner.empty() || field.owner == open_.owner);
}

// More strides with no shape of their own, as in "expected" and "actual", are for the same shape.
void PrintoutReader::start_next(std::span<const Field> fields) {
  Printout next;
  if (open_[Strides] && fields[0].key == Strides && fields[0].is_named &&
      fields[0].owner == open_.owner && !std::ranges::contains(fields, Sizes, &Field::key)) {
    next = open_;
    for (const Field& field : fields) next.values[std::to_underlying(field.key)].reset();
  }
  flush();
  open_ = std::move(next);
}

void PrintoutReader::read_line(std::int64_t number, std::string_view text) {
  if (number - last_line_ > kMostLinesApart + 1) flush();
  // A layer's stride is not a tensor's, and nor is a second shape.
  if (text.empty() || describes_layer(text) ||
      (text.contains("shapes ") && !text.contains("stride"))) {
    return;
  }
  Clues own;
  const std::vector<Token> tokens = tokens_of(text, own);
  Clues clues = own;
  if (!asked_.empty()) clues |= asked_clues_;
  asked_clues_ = own;
  std::vector<Field> fields = fields_in(tokens);
  group_by_tensor(fields);
  // Many things have an offset.
  if (fields.size() == 1 && fields[0].key == Offset && tokens.size() > 2 && !clues.pytorch) return;
  if (!std::ranges::all_of(fields, [&](const Field& field) { return fits(field); })) {
    start_next(fields);
  }
  for (std::size_t at = 0; at < fields.size(); ++at) {
    if (!fits(fields[at])) start_next(std::span(fields).subspan(at));
    Field& field = fields[at];
    if (field.key == Sizes || open_.line == 0) open_.line = number;
    if (!field.owner.empty()) open_.owner = std::move(field.owner);
    open_.has_named_strides |= field.key == Strides && field.is_named;
    open_.clues |= clues;
    open_.values[std::to_underlying(field.key)] = std::move(field.value);
    last_line_ = number;
  }
  if (fields.empty() && open_[Sizes] && !tokens.empty() && tokens.back().is_tuple()) {
    open_.later_tuples.emplace_back(tokens.back().text);
  }
  if (open_[Sizes] && std::ranges::any_of(kNumPyLines, [&](std::string_view part) {
        return text.contains(part);
      })) {
    open_.clues |= own;
    last_line_ = number;
  }
}

void PrintoutReader::flush() {
  if (open_[Sizes] || (open_.has_named_strides && open_[Strides] != "None")) on_printout_(open_);
  open_ = {};
}

}  // namespace layoutcheck
