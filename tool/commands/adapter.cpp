#include "tool/commands/adapter.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ranges>

#include "tool/inputs.h"
#include "tool/report/terminal.h"

namespace layoutcheck {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kAdapter = "layoutcheck-executorch";

std::string setting(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path users_folder() {
  const fs::path data = setting("XDG_DATA_HOME");
  return (data.empty() ? fs::path(setting("HOME")) / ".local/share" : data) / "layoutcheck";
}

}  // namespace

std::optional<std::string> find_adapter() {
  std::vector<fs::path> folders{fs::read_symlink("/proc/self/exe").parent_path()};
  const std::string path = setting("PATH");
  for (const auto folder : path | std::views::split(':')) {
    folders.emplace_back(std::string_view(folder));
  }
  folders.push_back(users_folder());
  for (const fs::path& folder : folders) {
    const fs::path file = folder / kAdapter;
    if (folder.is_absolute() && access(file.c_str(), X_OK) == 0) {
      return "exec " + shell_word(file.string());
    }
  }
  return std::nullopt;
}

std::optional<std::string> adapter_for_models(const Options& options) {
  if (!options.target.contains(kAdapter)) return find_adapter();
  return options.target.starts_with("exec ") ? options.target : "exec " + options.target;
}

void build_adapter(const Options& options) {
  const fs::path script = installed_data() / "build-adapter";
  execl(script.c_str(), script.c_str(), users_folder().c_str(),
        options.paths.empty() ? nullptr : options.paths[0].c_str(), nullptr);
  throw CannotRun(fmt::format("{} did not start: {}", script.string(), std::strerror(errno)));
}

}  // namespace layoutcheck
