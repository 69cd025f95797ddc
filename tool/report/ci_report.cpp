#include "tool/report/ci_report.h"

#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <utility>

#include "layoutcheck/formats/json_writer.h"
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
  explicit JunitReport(Command command)
      : suite_(fmt::format("layoutcheck.{}", command)), spool_(std::tmpfile(), &std::fclose) {
    if (!spool_) throw CannotRun("no temporary file could be made for the report");
  }

  void add(const CiItem& item) override {
    constexpr auto kElements = word_list("", "skipped", "failure", "error");
    const std::size_t kind = std::to_underlying(item.result);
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
               xml(item.title), place, body);
  }

  void finish(const std::string& summary, double seconds) override {
    const auto [passed, skipped, failures, errors] = counts_;
    fmt::print(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" "
        "time=\"{:.3f}\">\n",
        suite_, passed + skipped + failures + errors, failures, errors, skipped, seconds);
    std::fseek(spool_.get(), 0, SEEK_SET);
    std::array<char, 4096> chunk{};
    while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), spool_.get())) {
      std::fwrite(chunk.data(), 1, count, stdout);
    }
    fmt::print("    <system-out>{}</system-out>\n  </testsuite>\n</testsuites>\n", xml(summary));
  }

 private:
  std::string suite_;
  // The counts come first in the file, and a million cases must not be held in memory for them.
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> spool_;
  std::array<std::uint64_t, 4> counts_{};
};

class GithubReport final : public CiReport {
 public:
  void add(const CiItem& item) override {
    if (item.result == CiItem::Result::Passed) return;
    std::string place =
        item.origin.file.empty() ? "" : fmt::format("file={},", property(item.origin.file));
    if (item.origin.line > 0) place += fmt::format("line={},", item.origin.line);
    fmt::print("::{} {}title={}::{}\n", item.result == CiItem::Result::Skipped ? "notice" : "error",
               place, property(item.title), data(item.detail));
  }

  void finish(const std::string& summary, double) override {
    fmt::print("layoutcheck: {}\n", data(summary));
  }

 private:
  static std::string data(std::string_view text) {
    return escape(text, {{"%", "%25"}, {"\n", "%0A"}});
  }
  static std::string property(std::string_view text) {
    return escape(text, {{"%", "%25"}, {"\n", "%0A"}, {":", "%3A"}, {",", "%2C"}});
  }
};

}  // namespace

std::unique_ptr<CiReport> CiReport::for_format(Format format, Command command) {
  if (format == Format::Junit) return std::make_unique<JunitReport>(command);
  if (format == Format::Github) return std::make_unique<GithubReport>();
  return nullptr;
}

}  // namespace layoutcheck
