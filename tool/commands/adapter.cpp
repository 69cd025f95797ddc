#include "tool/commands/adapter.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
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

fs::path own_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

// Empty if python3 has none.
fs::path pythons_executorch() {
  // The package is not imported, since that would load torch.
  const std::unique_ptr<FILE, int (*)(FILE*)> python(
      popen(  // NOLINT(bugprone-command-processor): the command is fixed.
          "python3 2>/dev/null -c 'import importlib.util as u; "
          R"(print(u.find_spec("executorch").submodule_search_locations[0], end="")')",
          "r"),
      pclose);
  std::array<char, PATH_MAX> folder{};
  return python && std::fgets(folder.data(), folder.size(), python.get()) != nullptr ? folder.data()
                                                                                     : "";
}

std::string find_slimtensor() {
  const fs::path chosen = setting("LAYOUTCHECK_EXECUTORCH");
  const fs::path package = fs::is_directory(chosen) ? chosen : pythons_executorch();
  if (package.empty()) {
    throw CannotRun(
        "SlimTensor is in the executorch package, which python3 lacks: install it, or name its "
        "folder in LAYOUTCHECK_EXECUTORCH");
  }
  return package / "backends/cuda/libaoti_cuda_shims.so";
}

}  // namespace

std::string aoti_command(std::string_view target, Device device) {
  std::string library = target == "slimtensor" ? find_slimtensor() : std::string(target.substr(5));
  // The loader would not look in the current folder.
  if (fs::is_regular_file(library)) library = fs::absolute(library);
  return fmt::format("exec {} {} {}", shell_word((own_folder() / "layoutcheck-aoti").string()),
                     shell_word(library), device);
}

std::optional<std::string> find_adapter() {
  std::vector<fs::path> folders{own_folder()};
  const std::string path = setting("PATH");
  for (const auto folder : path | std::views::split(':')) {
    folders.emplace_back(std::string_view(folder));
  }
  folders.push_back(users_folder());
  folders.push_back(installed_data());  // A wheel has its own there.
  for (const fs::path& folder : folders) {
    const fs::path file = folder / kAdapter;
    if (folder.is_absolute() && access(file.c_str(), X_OK) == 0) {
      return "exec " + shell_word(file.string());
    }
  }
  return std::nullopt;
}

bool is_executorch_adapter(std::string_view target) {
  return target == "executorch" || target.contains(kAdapter);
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
