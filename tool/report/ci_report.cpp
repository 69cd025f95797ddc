#include "tool/report/ci_report.h"

#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <unordered_set>
#include <utility>

#include "layoutcheck/formats/json.h"
#include "tool/report/terminal.h"

namespace layoutcheck {
namespace {

using Replacement = std::pair<std::string_view, std::string_view>;

// Valid UTF-8 with no control characters, and with these replacements made.
std::string escape(std::string_view text, std::initializer_list<Replacement> replacements) {
  const std::string clean = printable(valid_utf8(text), "");
  std::string escaped;
  for (std::string_view rest = clean; !rest.empty();) {
    const auto* const found = std::ranges::find_if(
        replacements, [&](const Replacement& pair) { return rest.starts_with(pair.first); });
    const Replacement step =
        found != replacements.end() ? *found : Replacement{rest.substr(0, 1), rest.substr(0, 1)};
    escaped += step.second;
    rest.remove_prefix(step.first.size());
  }
  return escaped;
}

std::string xml(std::string_view text) {
  return escape(text, {{"&", "&amp;"},
                       {"<", "&lt;"},
                       {">", "&gt;"},
                       {"\"", "&quot;"},
                       {"\n", "&#10;"},
                       {"\xEF\xBF\xBE", "?"},
                       {"\xEF\xBF\xBF", "?"}});  // XML forbids U+FFFE and U+FFFF.
}

class JunitReport final : public CiReport {
 public:
  JunitReport(Output& output, Command command)
      : output_(output), suite_(fmt::format("layoutcheck.{}", command)) {}

  void add(const CiItem& item) override {
    constexpr auto kElements = word_list("", "skipped", "failure", "error");
    const std::size_t kind = std::to_underlying(
        item.result == CiItem::Result::Warning ? CiItem::Result::Skipped : item.result);
    ++counts_[kind];
    std::string place =
        item.origin.file.empty() ? "" : fmt::format(" file=\"{}\"", xml(item.origin.file));
    if (item.origin.line > 0) place += fmt::format(" line=\"{}\"", item.origin.line);
    const std::string body =
        item.result == CiItem::Result::Passed
            ? ""
            : fmt::format("<{0} message=\"{1}\">{2}</{0}>", kElements[kind],
                          xml(item.detail.substr(0, item.detail.find('\n'))), xml(item.detail));
    fmt::print(spool_.get(), "    <testcase classname=\"{}\" name=\"{}\"{}>{}</testcase>\n", suite_,
               xml(unique_name(item)), place, body);
  }

  void finish(const std::string& summary, double seconds) override {
    const auto [passed, skipped, failures, errors] = counts_;
    output_.print(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" "
        "time=\"{:.3f}\">\n",
        suite_, passed + skipped + failures + errors, failures, errors, skipped, seconds);
    read_back(spool_.get(), [&](std::string_view piece) { output_.write(piece); });
    output_.print("    <system-out>{}</system-out>\n  </testsuite>\n</testsuites>\n", xml(summary));
  }

 private:
  // GitLab shows only the first test of each name.
  std::string unique_name(const CiItem& item) {
    constexpr std::size_t kMostRemembered = 100'000;
    std::string name =
        item.variant.empty() ? item.title : fmt::format("{} ({})", item.title, item.variant);
    const bool is_new =
        names_.size() < kMostRemembered && names_.insert(std::hash<std::string>{}(name)).second;
    return is_new ? name : fmt::format("{} #{}", name, ++renamed_ + 1);
  }

  Output& output_;
  std::string suite_;
  // The counts come first in the file, and a million cases must not be held in memory for them.
  std::shared_ptr<std::FILE> spool_ = make_spool();
  std::unordered_set<std::size_t> names_;
  std::uint64_t renamed_ = 0;
  std::array<std::uint64_t, 4> counts_{};
};

class GithubReport final : public CiReport {
 public:
  explicit GithubReport(Output& output) : output_(output) {}

  void add(const CiItem& item) override {
    if (item.result == CiItem::Result::Passed) return;
    std::string place =
        item.origin.file.empty() ? "" : fmt::format("file={},", property(item.origin.file));
    if (item.origin.line > 0) place += fmt::format("line={},", item.origin.line);
    constexpr auto kLevels = word_list("", "notice", "error", "error", "warning");
    output_.print("::{} {}title={}::{}\n", kLevels[std::to_underlying(item.result)], place,
                  property(item.title), data(item.detail));
  }

  void finish(const std::string& summary, double) override {
    output_.print("layoutcheck: {}\n", data(summary));
  }

 private:
  static std::string data(std::string_view text) {
    return escape(text, {{"%", "%25"}, {"\n", "%0A"}});
  }
  static std::string property(std::string_view text) {
    return escape(text, {{"%", "%25"}, {"\n", "%0A"}, {":", "%3A"}, {",", "%2C"}});
  }

  Output& output_;
};

}  // namespace

std::unique_ptr<CiReport> CiReport::for_output(Output& output, Command command) {
  if (output.format() == Format::Junit) return std::make_unique<JunitReport>(output, command);
  if (output.format() == Format::Github) return std::make_unique<GithubReport>(output);
  return nullptr;
}

}  // namespace layoutcheck
