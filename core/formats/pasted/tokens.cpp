#include "layoutcheck/formats/pasted/tokens.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "layoutcheck/formats/pasted/scanner.h"
#include "layoutcheck/formats/spellings.h"

namespace layoutcheck {
namespace {

using Kind = Token::Kind;
using enum PrintedKey;
using KeyWord = std::pair<std::string_view, PrintedKey>;

// clang-format off
constexpr auto kKeyWords = std::to_array<KeyWord>({
    {"shape", Sizes}, {"size", Sizes}, {"sizes", Sizes}, {"stride", Strides}, {"strides", Strides},
    {"dimorder", DimOrder}, {"dtype", Dtype}, {"type", Dtype}, {"typestr", Dtype},
    {"itemsize", Itemsize}, {"elementsize", Itemsize}, {"offset", Offset}, {"storageoffset", Offset},
    {"byteoffset", Offset}});
// clang-format on
constexpr auto kPyTorchWords = word_list("torch", "storageoffset", "iscontiguous", "elementsize");
constexpr auto kNumPyWords = word_list("np", "numpy", "ndarray", "cupy", "typestr", "ccontiguous",
                                       "fcontiguous", "bytestrides", "fortran");

std::optional<PrintedKey> key_named(std::string_view folded) {
  const auto* const entry = std::ranges::find(kKeyWords, folded, &KeyWord::first);
  return entry == kKeyWords.end() ? std::nullopt : std::optional(entry->second);
}

class Tokenizer {
 public:
  Tokenizer(std::string_view line, Clues& clues) : line_(line), rest_(line), clues_(clues) {}

  std::vector<Token> run() && {
    while (!rest_.empty()) {
      before_ = line_.substr(0, line_.size() - rest_.size());
      if (const auto list = take_list(rest_)) {
        add_list(*list);
      } else if (const auto number = take_integer(rest_)) {
        // Not the start of a time, a fraction or an address.
        const bool is_whole =
            !take_word(rest_) && !rest_.starts_with(':') && !rest_.starts_with('.');
        tokens_.push_back({is_whole ? Kind::Integer : Kind::Other, *number});
      } else if (const auto word = take_word(rest_)) {
        add_word(*word);
      } else {
        rest_.remove_prefix(1);
      }
    }
    return std::move(tokens_);
  }

 private:
  bool follows_name() const { return !tokens_.empty() && tokens_.back().kind == Kind::Name; }

  void add_list(std::string_view list) {
    if (before_.ends_with("torch.Size(")) return tokens_.push_back({Kind::TorchSize, list});
    if (list == "()" && !last_word_.empty() && before_.ends_with(last_word_)) {
      clues_.pytorch |= last_word_ == "stride";  // NumPy's strides are not a method.
      return;
    }
    // Otherwise it is an index, a prompt's number, or a number in brackets.
    if (list.size() == 2 || list.contains(',') || (list[0] != '(' && follows_name())) {
      tokens_.push_back({Kind::List, list});
    }
  }

  void add_word(std::string_view word) {
    const std::string_view owner = before_.ends_with('.') ? last_word_ : "";
    clues_.not_row_major |= word == "False" && fold(last_word_) == "ccontiguous";
    last_word_ = word;
    const std::string folded = fold(word);
    clues_.byte_offset |= folded == "byteoffset";
    const bool wraps_dtype = word == "dtype" && rest_.starts_with("('");
    clues_ |= {std::ranges::contains(kPyTorchWords, folded),
               std::ranges::contains(kNumPyWords, folded) || wraps_dtype};
    const bool is_qualifier = rest_.starts_with('.') && rest_.size() > 1 && rest_[1] != ' ';
    if (wraps_dtype || is_qualifier || (owner == "torch" && word == "Size")) return;
    if (!add_name(word, folded, owner)) add_value(word, owner);
  }

  bool add_name(std::string_view word, std::string_view folded, std::string_view owner) {
    if (before_.ends_with('"')) {
      return false;  // It is JSON's, whose other fields would be lost here.
    }
    // `x.stride(0)` is code that asks for one number.
    if (std::string_view call = rest_; take_pattern(call, "({int})")) return false;
    auto key = key_named(folded);
    if (const std::size_t cut = word.rfind('_'); !key && cut != std::string_view::npos) {
      key = key_named(fold(word.substr(cut + 1)));
      if (key > Dtype) return false;
      if (folded != "bytestrides") owner = word.substr(0, cut);
    }
    if (key) tokens_.push_back({Kind::Name, word, *key, owner});
    return key.has_value();
  }

  void add_value(std::string_view word, std::string_view owner) {
    const bool follows_dtype =
        follows_name() && tokens_.back().key == Dtype && fold(tokens_.back().text) != "type";
    // The array interface repeats its typestr, in quotes, under "descr".
    const bool is_like_typestr = !rest_.starts_with('\'') && word.size() > 1 &&
                                 word.find_first_not_of("0123456789", 1) == std::string_view::npos;
    if ((follows_dtype || is_like_typestr) && !before_.empty() &&
        std::string_view("<>|").contains(before_.back())) {
      return tokens_.push_back({Kind::Dtype, {word.data() - 1, word.size() + 1}});
    }
    if (constexpr std::string_view kTensor = "Tensor";
        (owner == "torch" || owner == "cuda") && word.ends_with(kTensor) && word != kTensor) {
      return tokens_.push_back({Kind::Dtype, word.substr(0, word.size() - kTensor.size())});
    }
    // A dtype that no tensor has must be refused, and not taken for none.
    const bool is_dtype =
        from_name<ScalarType>(word) ||
        (follows_dtype && (owner == "torch" || std::string_view("='").contains(before_.back()) ||
                           before_.ends_with(": ")));
    tokens_.push_back({word == "None" ? Kind::None : is_dtype ? Kind::Dtype : Kind::Other, word});
  }

  std::string_view line_;
  std::string_view rest_;
  std::string_view before_;
  std::string_view last_word_;
  Clues& clues_;
  std::vector<Token> tokens_;
};

}  // namespace

bool Token::can_be(PrintedKey wanted) const {
  switch (wanted) {
    case Sizes: return kind == Kind::List || kind == Kind::TorchSize;
    case Strides: return kind == Kind::List || kind == Kind::None;
    case DimOrder: return kind == Kind::List;
    case Dtype: return kind == Kind::Dtype;
    case Itemsize:
    case Offset: return kind == Kind::Integer;
  }
  return false;
}

std::vector<Token> tokens_of(std::string_view line, Clues& clues) {
  return Tokenizer(line, clues).run();
}

}  // namespace layoutcheck
