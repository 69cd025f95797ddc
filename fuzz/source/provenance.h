#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "layoutcheck/model/exported_program.h"

// Whether a method was made from a source. A .pte does not record what it was made from.

namespace layoutcheck {

/// How the method's inputs or outputs differ from the source's, if they do.
std::optional<std::string> find_other_signature(const Program& method,
                                                const ExportedProgram& source);

/// What a method is made of, in a form that does not depend on how it was partitioned or laid out.
struct Ingredients {
  std::set<std::uint64_t> weights{};  ///< A hash of each, whatever the order of its elements.
  std::set<std::string> operators{};  ///< Its kernels', and those in its delegates.

  void add(const Program& method);
};

/// What the method has that is not among the ingredients of its source's own exports. With
/// `of_weights`, its operators do not count.
std::optional<std::string> find_foreign(const Program& method, const Ingredients& known,
                                        bool of_weights);

}  // namespace layoutcheck
