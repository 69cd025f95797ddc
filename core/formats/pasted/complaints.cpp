#include "layoutcheck/formats/pasted/complaints.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <regex>

#include "layoutcheck/formats/pasted/unread.h"
#include "layoutcheck/tensor/layout.h"
#include "layoutcheck/tensor/layout_kind.h"

namespace layoutcheck {
namespace {

constexpr std::size_t kLongestComplaint = 1000;
constexpr std::int64_t kAlignment = 16;
constexpr std::string_view kRowMajorClone = "t.clone(memory_format=torch.contiguous_format)";

struct Answer {
  std::string_view name;
  std::string_view fault;
  std::string_view cause;
  std::string_view tensor_code;
  std::string_view array_code;
};

// In the order of `Demand`.
// clang-format off
constexpr auto kAnswers = std::to_array<Answer>({
    {"not-contiguous", "is not contiguous", "Likely causes: it is a transpose, a slice or a broadcast, or it is channels-last",
     "t.contiguous()", "np.ascontiguousarray(t)"},
    {"not-channels-last", "is not channels-last", "Likely cause: it is row-major, as a new tensor is",
     "t.contiguous(memory_format=torch.channels_last)", "np.moveaxis(np.moveaxis(t, 1, -1).copy(), -1, 1)"},
    {"not-channels-last", "is not channels-last", "Likely cause: it is row-major, as a new tensor is",
     "t.contiguous(memory_format=torch.channels_last_3d)", "np.moveaxis(np.moveaxis(t, 1, -1).copy(), -1, 1)"},
    {"not-column-major", "is not column-major", "Likely cause: it is row-major, as a new array is",
     "t.mT.contiguous().mT", "np.asfortranarray(t)"},
    {"overlaps", "overlaps itself or another", "Likely causes: it comes from expand or unfold, or an input and the output are views of one buffer",
     "t.clone()", "t.copy()"},
    {"misaligned", "is misaligned", "Likely causes: it is a slice that starts at an odd place in its buffer, which .contiguous() may keep, or a kernel computes a wrong address",
     kRowMajorClone, "t.copy()"},
    {"misaligned", "has misaligned strides", "Likely cause: its last dim has an odd size. A plain copy keeps that, so this one pads each row",
     "torch.nn.functional.pad(t.contiguous(), (0, -t.shape[-1] % 16))[..., : t.shape[-1]]",
     "np.pad(t, [(0, 0)] * (t.ndim - 1) + [(0, -t.shape[-1] % 16)])[..., : t.shape[-1]]"},
});
// clang-format on

bool says(std::string_view text, const std::regex& words) {
  return std::regex_search(text.begin(), text.end(), words);
}

std::regex pattern(const char* text) { return std::regex(text, std::regex::icase); }

std::optional<Demand> demand_in(std::string_view text) {
  static const auto kDense = pattern(
      R"(\b(non[- ]?|dis|not (\w+[- _]){0,2}|n't (\w+[- _]){0,2})contig)"
      R"(|\b(must|should|needs?|has to|have to|expect\w*|requir\w*|only)\b.{0,80}(\b|_)(contiguous|channels[-_ ]?last|(row|col|column)[-_ ]major|and dense))"
      R"(|contiguous\b.{0,40}\b(required|expected|only)\b|is_contiguous\()"
      R"(|\b(last|innermost) dim\w*.{0,60}\bstride (of )?1\b|stride\(-1\) ?== ?1)");
  static const auto kTakesRowMajor =
      pattern(R"(contiguous,? or|or (default|contiguous)|, contiguous|default or)");
  static const auto kChannelsLast = pattern(R"(channels[-_ ]?last)");
  static const auto kForbids = pattern(R"(\b(must|should|can) ?not be|not support)");
  static const auto kOtherSubject =
      pattern(R"(\b(labels?|ids|integers|tokens|index is|out of memory)\b)");
  static const auto kNamesStrides = pattern(R"(strides? (must|should|div|is|are)|stride[(A-Z])");
  static const auto kColumnMajor = pattern(R"(fortran|\bf[-_ ]contig|col(umn)?[-_ ]major)");
  static const auto kOverlap = pattern(
      R"((tensor|array|memory|buffer|input|output|internal).{0,80}overlap|overlap.{0,80}(tensor|array|memory|buffer|input|output))"
      R"(|(single|same) memory location)");
  static const auto kAligned = pattern(
      R"(\b(mis|un)aligned|\b(not|be|must|bytes?)[- ](\w+[- ]){0,3}aligned|\balignment\b)"
      R"(|(stride|offset|address|data_ptr|pointer).{0,60}\b(divisible by|multiple of)|stride\(-?\d\) ?% ?\d)");
  if (says(text, kOtherSubject) && !text.contains("ensor")) return std::nullopt;
  // NumPy's "shapes (2,3) and (4,5) not aligned" is of sizes, and a mask is "left-aligned".
  if (says(text, kAligned) && !text.contains("shapes") && !text.contains("t-aligned")) {
    return says(text, kNamesStrides) ? Demand::AlignedStrides : Demand::Aligned;
  }
  if (!says(text, kDense)) {
    return says(text, kOverlap) ? std::optional(Demand::NoOverlap) : std::nullopt;
  }
  // What it got is not what it wants.
  const std::string_view wanted = text.substr(0, text.find(" got "));
  if (says(wanted, kTakesRowMajor) || says(wanted, kForbids)) return Demand::RowMajor;
  if (says(wanted, kChannelsLast)) {
    return wanted.contains("3d") ? Demand::ChannelsLast3d : Demand::ChannelsLast;
  }
  return says(wanted, kColumnMajor) ? Demand::ColumnMajor : Demand::RowMajor;
}

// The message without the prefix of a logger.
std::string_view gist_of(std::string_view text) {
  constexpr std::size_t kMostShown = 160;
  const std::size_t colon = text.find("Error: ");
  return text.substr(colon == std::string_view::npos ? 0 : text.rfind(' ', colon) + 1, kMostShown);
}

// The innermost dim whose stride is not the dense one for this order, and that dense stride.
std::optional<std::pair<std::int64_t, std::int64_t>> find_odd_dim(const Case& tensor,
                                                                  const Dims& order,
                                                                  bool is_of_size_1) {
  Layout dense;
  if (tensor.strides.size() != tensor.sizes.size() || tensor.sizes.contains(0) ||
      !resolve_layout({tensor.sizes, order}, Profile::Aten, checked_strides, dense)) {
    return std::nullopt;
  }
  for (const std::int64_t dim : std::views::reverse(dense.dim_order)) {
    if ((tensor.sizes[dim] == 1) == is_of_size_1 && tensor.strides[dim] != dense.strides[dim]) {
      return {{dim, dense.strides[dim]}};
    }
  }
  return std::nullopt;
}

// Empty if the layout does not show why it was refused.
std::string cause_in(const Case& tensor, Demand demand) {
  const std::size_t rank = tensor.sizes.size();
  const std::int64_t itemsize = item_size(tensor.dtype_or_default());
  if (demand >= Demand::NoOverlap) {
    for (std::size_t dim = 0; dim < tensor.strides.size(); ++dim) {
      const std::int64_t stride = tensor.strides[dim];
      if (demand == Demand::NoOverlap && stride == 0 && tensor.sizes[dim] > 1) {
        return fmt::format("dim {} is broadcast: its stride is 0", dim);
      }
      if (demand == Demand::AlignedStrides && stride != 1 &&
          stride % kAlignment * itemsize % kAlignment != 0) {
        return fmt::format("the stride of dim {} is not a multiple of {} bytes", dim, kAlignment);
      }
    }
    return "";
  }
  Dims order = (demand == Demand::ChannelsLast || demand == Demand::ChannelsLast3d) && rank > 3
                   ? channels_last_order(rank)
                   : Dims::iota(rank);
  if (demand == Demand::ColumnMajor) std::ranges::reverse(order);
  const auto odd = find_odd_dim(tensor, order, false);
  if (!odd) return "";
  return fmt::format("dim {} has the stride {} in elements, where the library needs {}", odd->first,
                     tensor.strides[odd->first], odd->second);
}

}  // namespace

std::optional<Complaint> complaint_in(std::int64_t number, std::string_view line) {
  // A regular expression is slow, and nearly every line has none of these.
  if (!speaks_of_layout(line)) return std::nullopt;
  const std::string_view text = line.substr(0, kLongestComplaint);
  const auto demand = demand_in(text);
  if (!demand) return std::nullopt;
  static const auto kArray = pattern(R"(array|numpy|memoryview|fortran|\b[cf][-_ ]contig)");
  static const auto kTensor = pattern("tensor|torch");
  const bool is_array = says(text, kArray) && !says(text, kTensor);
  return {{number, std::string(text.substr(text.find_first_not_of(' '))), *demand,
           is_array ? Api::NumPy : Api::PyTorch}};
}

Pasted answer_to(const Complaint& complaint, const Pasted* layout) {
  const Answer& answer = kAnswers[std::to_underlying(complaint.demand)];
  const bool is_array = complaint.api == Api::NumPy;
  Pasted pasted{
      .line = complaint.line,
      .error = answer.name,
      .read = fmt::format("a library refused {} that {}: {:?}", is_array ? "an array" : "a tensor",
                          answer.fault, gist_of(complaint.text)),
      .cause = std::string(answer.cause),
      .fix = "copy it first",
      .code = is_array ? answer.array_code : answer.tensor_code,
      .print_rest = is_array ? kPrintArray : kPrintTensor};
  if (layout == nullptr) return pasted;
  const Case& tensor = std::get<Case>(layout->layout.value().test);
  std::string cause = cause_in(tensor, complaint.demand);
  const auto oddities = oddities_that_contiguous_keeps(tensor);
  if (!oddities.empty() && (cause.empty() || complaint.demand == Demand::Aligned)) {
    cause = oddities.front();
    if (!is_array && complaint.demand == Demand::RowMajor) pasted.code = kRowMajorClone;
  }
  pasted.cause =
      fmt::format("it has {}{}", layout->read,
                  cause.empty() ? ", which do not show the fault. " + pasted.cause : ": " + cause);
  if (!cause.empty()) pasted.print_rest = "";
  return pasted;
}

std::vector<std::string> oddities_that_contiguous_keeps(const Case& tensor) {
  const Dims order = Dims::iota(tensor.sizes.size());
  if (tensor.strides.empty() || find_odd_dim(tensor, order, false)) return {};
  std::vector<std::string> oddities;
  if (tensor.dtype &&
      tensor.storage_offset % kAlignment * item_size(*tensor.dtype) % kAlignment != 0) {
    oddities.push_back(
        fmt::format("its address is not a multiple of {}, which some kernels need. .contiguous() "
                    "keeps that, and "
                    ".clone() mends it",
                    kAlignment));
  }
  if (const auto odd = find_odd_dim(tensor, order, true)) {
    oddities.push_back(
        fmt::format("dim {}, of size 1, has the stride {}, where some kernels need {}. "
                    ".contiguous() keeps that, "
                    "and {} mends it",
                    odd->first, tensor.strides[odd->first], odd->second, kRowMajorClone));
  }
  return oddities;
}

}  // namespace layoutcheck
