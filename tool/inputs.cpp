#include "tool/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>
#include <set>
#include <utility>

#include "fuzz/exec/stop.h"
#include "fuzz/kinds/programs/graph.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/pasted/pasted_reader.h"
#include "layoutcheck/formats/spellings.h"
#include "layoutcheck/formats/text_input.h"
#include "tool/report/terminal.h"

namespace layoutcheck {
namespace {

namespace fs = std::filesystem;

WarningSink warning_sink(const std::string& file) {
  return [file](std::int64_t line, std::string_view warning) {
    say(place_of({file, line}) + ": warning: " + std::string(warning));
  };
}

bool holds_cases(const fs::path& file, bool with_programs) {
  const std::string name = file.filename().string();
  const std::string extension = fold(file.extension().string());
  const bool is_libfuzzer_artifact =
      extension.empty() && (name.starts_with("crash-") || name.starts_with("leak-") ||
                            name.starts_with("oom-") || name.starts_with("timeout-"));
  return !name.starts_with('.') &&
         (extension == ".json" || extension == ".jsonl" || extension == ".ndjson" ||
          is_libfuzzer_artifact ||
          (with_programs && (extension == ".pte" || extension == ".ptd" || extension == ".bpte")));
}

}  // namespace

Inputs::Inputs(std::vector<Profile> profiles, ErrorSink on_error)
    : profiles_(std::move(profiles)), on_error_(std::move(on_error)) {
  if (profiles_.empty()) profiles_.push_back(Profile::Portable);
}

void Inputs::take_pasted(PastedHints hints, PastedSink on_pasted) {
  hints_ = hints;
  on_pasted_ = std::move(on_pasted);
}

void Inputs::refuse(const Origin& origin, const std::string& cause) {
  had_errors_ = true;
  say(place_of(origin) + ": " + cause);
  if (on_error_) on_error_(origin, cause);
}

std::vector<fs::path> Inputs::files_in(const fs::path& path, bool with_programs) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  std::vector<fs::path> files;
  // A link may lead back up the tree, or to a folder that is read by its own name too.
  std::set<fs::path> folders{fs::canonical(path, error)};
  for (fs::recursive_directory_iterator entry(path, fs::directory_options::follow_directory_symlink,
                                              error);
       !error && entry != fs::end(entry); entry.increment(error)) {
    std::error_code left_to_the_reader;
    if (entry->is_directory(left_to_the_reader)) {
      if (!folders.insert(fs::canonical(*entry, left_to_the_reader)).second) {
        entry.disable_recursion_pending();
      }
    } else if (holds_cases(entry->path(), with_programs)) {
      files.push_back(entry->path());
    } else if (left_to_the_reader) {
      say(fmt::format("{}: warning: this link leads nowhere, so any cases behind it are not read",
                      entry->path().string()));
    }
  }
  if (error) refuse({path.string()}, error.message());
  std::ranges::sort(files);
  return files;
}

void Inputs::read(const fs::path& file, const CaseSink& on_case) {
  if (file == "-") return read(std::cin, "stdin", on_case);
  std::ifstream input(file, std::ios::binary);
  if (!input) return refuse({file.string()}, std::strerror(errno));
  read(input, file.string(), on_case);
}

void Inputs::read(std::istream& input, const std::string& file, const CaseSink& on_case) try {
  TextInput text(*input.rdbuf(), stop_requested);
  std::istream whole(&text);
  // A case file with a damaged start is still no log, unless it is a dict that Python printed.
  const bool is_named_as_cases = holds_cases(file, false) && !text.first_line().starts_with("{'");
  if (!on_pasted_ || is_named_as_cases || starts_as_cases(text.first_line())) {
    return read_cases(whole, file, on_case);
  }
  read_pasted(
      whole, hints_, [&](const Pasted& pasted) { on_pasted_(pasted, {file, pasted.line}); },
      [&](const ReadError& error) { refuse({file, error.line}, error.cause); }, warning_sink(file));
} catch (const std::ios_base::failure& error) {
  refuse({file}, error.code().message());
}

void Inputs::read_cases(std::istream& input, const std::string& file, const CaseSink& on_case) {
  // A file that is not cases at all would otherwise be refused line by line.
  constexpr int kMostErrorsInARow = 1000;
  CaseReader reader(input, warning_sink(file));
  for (int errors = 0; !stop_requested();) {
    auto next = reader.next();
    if (!next) return;
    if (!*next) {
      refuse({file, next->error().line}, next->error().cause);
      if (++errors == kMostErrorsInARow) {
        return refuse({file}, "the rest is not read, after 1000 errors in a row");
      }
      continue;
    }
    errors = 0;
    Origin origin{file, (*next)->line, (*next)->name};
    deliver({std::move(**next), std::move(origin)}, on_case);
  }
}

void Inputs::deliver(PlacedCase placed, const CaseSink& on_case) try {
  if (const std::string& odd = placed.saved.spelling.misalignment; !odd.empty() && !on_pasted_) {
    throw InputError(odd);
  }
  for (AnyCase& earlier : placed.saved.sequence.after) {
    if (auto* const call = std::get_if<OperatorCall>(&earlier)) bind_arguments(*call);
    if (auto* const program = std::get_if<ProgramCase>(&earlier)) bind_arguments(*program);
  }
  if (auto* const program = std::get_if<ProgramCase>(&placed.saved.test)) {
    bind_arguments(*program);
    return on_case(placed);
  }
  if (auto* const call = std::get_if<OperatorCall>(&placed.saved.test)) {
    if (!placed.saved.has_profile) call->profile = profiles_.front();
    bind_arguments(*call);
    return on_case(placed);
  }
  if (placed.saved.has_profile) return on_case(placed);
  for (const Profile profile : profiles_) {
    placed.saved.tensor_case().profile = profile;
    on_case(placed);
  }
} catch (const InputError& error) {
  refuse(placed.origin, error.what());
}

fs::path installed_data() {
  return (fs::read_symlink("/proc/self/exe").parent_path() / LAYOUTCHECK_DATA_FROM_BIN)
      .lexically_normal();
}

}  // namespace layoutcheck
