#include "tool/report/output.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {

std::shared_ptr<std::FILE> make_spool() {
  std::FILE* const file = std::tmpfile();
  if (file == nullptr) throw CannotRun("no temporary file could be made for the report");
  return {file, &std::fclose};
}

void read_back(std::FILE* spool, const std::function<void(std::string_view)>& take) {
  if (std::fflush(spool) != 0 || std::ferror(spool) != 0 || std::fseek(spool, 0, SEEK_SET) != 0) {
    throw CannotRun("the report's temporary file could not be written");
  }
  std::array<char, 4096> chunk{};
  while (std::feof(spool) == 0 && std::ferror(spool) == 0) {
    take({chunk.data(), std::fread(chunk.data(), 1, chunk.size(), spool)});
  }
}

std::vector<Output> Output::open_all(const Options& options) {
  std::vector<Output> outputs(1);
  outputs[0].format_ = options.format;
  std::vector<std::filesystem::path> taken(options.paths.begin(), options.paths.end());
  taken.insert(taken.end(), options.data.begin(), options.data.end());
  if (options.model) taken.push_back(*options.model);
  for (const auto& [format, file] : options.reports) {
    if (!std::ofstream(file, std::ios::app)) {
      throw InputError(fmt::format("--report: {}: {}", file.string(), std::strerror(errno)));
    }
    for (const std::filesystem::path& other : taken) {
      std::error_code is_absent;
      if (!std::filesystem::equivalent(file, other, is_absent)) continue;
      throw InputError(
          fmt::format("--report: {} is also an input, or another report", file.string()));
    }
    taken.push_back(file);
    Output& output = outputs.emplace_back();
    output.format_ = format;
    output.file_ = file;
    output.spool_ = make_spool();
  }
  return outputs;
}

void Output::write(std::string_view text) {
  std::FILE* const stream = spool_ ? spool_.get() : stdout;
  // A user's own escape characters have been spelt out, so each one left starts a colour.
  for (std::size_t colour = 0; spool_ && (colour = text.find('\x1b')) != std::string_view::npos;) {
    std::fwrite(text.data(), 1, colour, stream);
    text.remove_prefix(std::min(text.find('m', colour), text.size() - 1) + 1);
  }
  std::fwrite(text.data(), 1, text.size(), stream);
}

void Output::close() {
  if (!spool_) return;
  std::ofstream stream(file_);
  read_back(spool_.get(), [&](std::string_view piece) { stream << piece; });
  stream.close();
  if (!stream) throw CannotRun(fmt::format("the report {} could not be written", file_.string()));
}

}  // namespace layoutcheck
