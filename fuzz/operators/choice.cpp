#include "fuzz/operators/choice.h"

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/emitfromevents.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "fuzz/targets/target.h"
#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/formats/text_input.h"

namespace layoutcheck {
namespace {

// Whatever would be passed over is refused, since it may be an operator that then goes untested.
std::multimap<int, std::string> declarations_in_yaml(const std::string& text) {
  const YAML::Node entries = YAML::Load(text);
  const auto require = [](bool holds, const YAML::Node& node, const char* cause) {
    if (!holds) throw YAML::Exception(node.Mark(), cause);
  };
  require(entries.IsSequence() || entries.IsNull(), entries, "its top level is not a list");
  std::multimap<int, std::string> declarations;
  for (const YAML::Node& entry : entries) {
    const auto names_it = [](const auto& member) {
      return member.first.Scalar() == "func" || member.first.Scalar() == "op";
    };
    require(entry.IsMap() && std::count_if(entry.begin(), entry.end(), names_it) == 1, entry,
            "an entry needs one `func` or one `op`");
    if (const YAML::Node schema = entry["func"]) {
      require(schema.IsScalar(), schema, "`func` is not text");
      declarations.emplace(schema.Mark().line + 1, schema.Scalar());
    }
  }
  // `LoadAll` would tell this too, but never returns on some text that is not YAML.
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  YAML::Emitter unused;
  YAML::EmitFromEvents skip(unused);
  require(!parser.HandleNextDocument(skip) || !parser.HandleNextDocument(skip), entries,
          "more follows the list that starts here, after a `---` or with less indent");
  return declarations;
}

// By line. A file is YAML if it has an entry of a list, which no schema looks like.
std::multimap<int, std::string> declarations_in(std::istream& input) {
  std::multimap<int, std::string> declarations;
  std::string whole;
  bool is_yaml = false;
  int number = 1;
  const std::string text(std::istreambuf_iterator<char>(input), {});
  const char line_end = text.contains('\n') ? '\n' : '\r';
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line, line_end); ++number) {
    make_spaces_plain(line);
    if (line.starts_with("```")) line.clear();  // A Markdown fence.
    whole.append(line).append("\n");
    line.erase(0, line.find_first_not_of(" \t"));
    line.erase(line.find_last_not_of(" \t\r") + 1);
    is_yaml |= line.starts_with('-') || line.starts_with('[');
    if (line.find('(') < line.find('#')) declarations.emplace(number, line);
  }
  return is_yaml ? declarations_in_yaml(whole) : declarations;
}

}  // namespace

void declare_operators_in(const std::filesystem::path& file) try {
  std::ifstream input(file);
  if (!input) throw InputError(fmt::format("{}: {}", file.string(), std::strerror(errno)));
  TextInput decoded(*input.rdbuf());
  std::istream text(&decoded);
  const auto declarations = declarations_in(text);
  if (declarations.empty()) throw InputError(file.string() + ": it holds no operator's schema");
  for (const auto& [line, declaration] : declarations) {
    try {
      declare_operator(declaration);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", file.string(), line, error.what()));
    }
  }
} catch (const std::ios_base::failure& error) {
  throw InputError(fmt::format("{}: {}", file.string(), error.code().message()));
} catch (const YAML::DeepRecursion&) {
  throw InputError(file.string() + ": its YAML is nested too deeply");
} catch (const YAML::Exception& error) {
  throw InputError(fmt::format("{}:{}: it is no YAML list of operators: {}", file.string(),
                               std::max(error.mark.line, 0) + 1, error.msg));
}

OperatorChoice choose_operators(std::string target_version, std::span<const std::string> offered,
                                std::span<const std::string> globs) {
  OperatorChoice choice{std::move(target_version)};
  // Thousands of whole names may be given, so those are looked up, and only patterns are tried.
  const std::set<std::string, std::less<>> given(globs.begin(), globs.end());
  std::vector<std::string> patterns;
  std::ranges::copy_if(given, std::back_inserter(patterns), [](const std::string& glob) {
    return glob.find_first_of("*?[\\") != std::string::npos;
  });
  auto unused = given;
  for (const std::string& name : std::set(offered.begin(), offered.end())) {
    bool is_picked = globs.empty();
    const auto pick = [&](const std::string& glob) {
      is_picked = true;
      unused.erase(glob);
    };
    for (const std::string_view spelling : spellings_of(name)) {
      if (const auto found = given.find(spelling); found != given.end()) pick(*found);
    }
    for (const std::string& pattern : patterns) {
      if (matches_glob(name, pattern)) pick(pattern);
    }
    const Operator* const op = find_operator(name);
    // Primitive operators without a schema take no tensors.
    if (!is_picked || (op == nullptr && name.starts_with("executorch_prim::"))) continue;
    op == nullptr ? choice.without_schema.push_back(name)
                  : (op->exclusion.empty() ? choice.tested : choice.excluded).push_back(op);
  }
  if (!unused.empty()) {
    throw InputError(fmt::format("--operators: {} matches no operator of {}",
                                 quote(*unused.begin()), choice.target_version));
  }
  if (choice.tested.empty()) {
    throw CannotRun(choice.excluded.empty()
                        ? "these operators have no known schema: declare them with --schemas"
                        : fmt::format("{} is excluded: {}", choice.excluded[0]->name(),
                                      choice.excluded[0]->exclusion));
  }
  return choice;
}

}  // namespace layoutcheck
