#pragma once

#include <filesystem>
#include <functional>
#include <istream>
#include <string>
#include <vector>

#include "fuzz/run/campaign.h"
#include "layoutcheck/formats/pasted/pasted.h"

namespace layoutcheck {

/// Reads the cases in files and folders. What cannot be read is reported, and the rest goes on.
class Inputs {
 public:
  using CaseSink = std::function<void(const PlacedCase&)>;  ///< It may throw `InputError`.
  using ErrorSink = std::function<void(const Origin&, const std::string& cause)>;

  using PastedSink = std::function<void(const Pasted&, const Origin&)>;

  /// A case with no profile of its own is given once for each of `profiles`.
  Inputs(std::vector<Profile> profiles, ErrorSink on_error);

  /// Lets a file be a log or a printout, and a layout have strides that are not whole items.
  void take_pasted(PastedHints hints, PastedSink on_pasted);

  /// The path itself, or the case files under a folder, in order.
  std::vector<std::filesystem::path> files_in(const std::filesystem::path& path,
                                              bool with_programs = false);
  /// `-` is stdin.
  void read(const std::filesystem::path& file, const CaseSink& on_case);
  void read(std::istream& input, const std::string& file, const CaseSink& on_case);
  void deliver(PlacedCase placed, const CaseSink& on_case);

  /// Says on stderr that something cannot be read.
  void refuse(const Origin& origin, const std::string& cause);
  bool had_errors() const { return had_errors_; }

 private:
  void read_cases(std::istream& input, const std::string& file, const CaseSink& on_case);

  std::vector<Profile> profiles_;
  PastedHints hints_;
  PastedSink on_pasted_;
  ErrorSink on_error_;
  bool had_errors_ = false;
};

/// The folder of what was installed with the program, such as its corpus.
std::filesystem::path installed_data();

}  // namespace layoutcheck
