#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace layoutcheck {

/// The symbolic sizes that torch.compile and torch.export print, such as `s0` and `3*s0*s1`. Each
/// symbol stands for a prime of its own, so two products are equal only if they are for all sizes.
class Symbols {
 public:
  /// Puts numbers in each list that has a symbol. Returns those that it used, as "s0 = 13", or
  /// nothing.
  std::string substitute(std::string& line);

 private:
  std::map<std::string, std::int64_t, std::less<>> values_;
};

}  // namespace layoutcheck
