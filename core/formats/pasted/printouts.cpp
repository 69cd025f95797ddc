#include "layoutcheck/formats/pasted/printouts.h"

#include <algorithm>

namespace layoutcheck {
namespace {

using Kind = Token::Kind;
using enum PrintedKey;

// More lines than this with no field end a printout.
constexpr std::int64_t kLongestGap = 3;
constexpr std::size_t kMostAsked = 16;

bool is_number_or_list(const Token& token) {
  return token.kind == Kind::List || token.kind == Kind::TorchSize || token.kind == Kind::Integer;
}

}  // namespace

// For a value with no name, as `print(x.shape, x.stride(), x.dtype)` gives them.
std::optional<PrintedKey> PrintoutReader::key_by_place(const std::vector<Token>& tokens,
                                                       std::size_t at,
                                                       const std::vector<Field>& earlier) const {
  const Token& token = tokens[at];
  const bool starts_line = at == 0;
  const bool follows_value =
      !starts_line && !earlier.empty() && earlier.back().value == tokens[at - 1].text;
  const Token* const next = at + 1 < tokens.size() ? &tokens[at + 1] : nullptr;
  if (token.kind == Kind::TorchSize) return Sizes;
  if (token.kind == Kind::Dtype &&
      (follows_value || tokens.size() == 1 || (next != nullptr && is_number_or_list(*next)))) {
    return Dtype;
  }
  if (!token.is_tuple()) return std::nullopt;
  const auto has = [&](PrintedKey key) { return std::ranges::contains(earlier, key, &Field::key); };
  if (follows_value && (earlier.back().key == Sizes || (has(Sizes) && !has(Strides)))) {
    return Strides;
  }
  if (next != nullptr && next->is_tuple() && !has(Sizes)) return Sizes;
  if (starts_line) return open_[Sizes] && !open_[Strides] ? Strides : Sizes;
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

void PrintoutReader::read_line(std::int64_t number, std::string_view text) {
  if (number - last_line_ > kLongestGap + 1) flush();
  // A layer's stride is not a tensor's.
  if (text.empty() || text.contains("kernel_size")) return;
  ApiClues own;
  const std::vector<Token> tokens = tokens_of(text, own);
  ApiClues clues = own;
  if (!asked_.empty()) clues |= asked_clues_;
  asked_clues_ = own;
  std::vector<Field> fields = fields_in(tokens);
  if (!std::ranges::all_of(fields, [&](const Field& field) { return fits(field); })) flush();
  for (Field& field : fields) {
    if (!fits(field)) flush();
    if (field.key == Sizes) open_.line = number;
    if (!field.owner.empty()) open_.owner = std::move(field.owner);
    open_.has_named_strides |= field.key == Strides && field.is_named;
    // PyTorch prints its own name before a dtype.
    open_.clues |=
        {clues.pytorch, clues.numpy || (field.key == Dtype && !field.is_named && !clues.pytorch)};
    open_.values[std::to_underlying(field.key)] = std::move(field.value);
    last_line_ = number;
  }
  // NumPy prints an array's flags on lines of their own.
  if (fields.empty() && asked_.empty() && open_[Sizes] && text.contains("_CONTIGUOUS")) {
    open_.clues |= own;
  }
}

void PrintoutReader::flush() {
  if (open_[Sizes]) on_printout_(open_);
  open_ = {};
}

}  // namespace layoutcheck
