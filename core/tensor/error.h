#pragma once

#include <cstdint>
#include <expected>
#include <string>

#include "layoutcheck/model/reason.h"

namespace layoutcheck {

/// A refusal. `message()` says what `given` and `expected` mean for its reason.
struct Error {
  static constexpr std::int64_t kNoDim = -1;

  Reason reason;
  std::int64_t dim = kNoDim;
  std::int64_t given = 0;     ///< For `device-error`, the allocator's code.
  std::int64_t expected = 0;  ///< The right value, or the limit that was passed.

  /// One sentence for a person, without the reason's name.
  std::string message() const;

  friend bool operator==(const Error&, const Error&) = default;
};

template <class T>
using Result = std::expected<T, Error>;
using Status = Result<void>;

/// A refusal of the call as a whole.
constexpr std::unexpected<Error> refuse(Reason reason, std::int64_t given = 0,
                                        std::int64_t expected = 0) {
  return std::unexpected(Error{reason, Error::kNoDim, given, expected});
}

/// A refusal that one dim is to blame for.
constexpr std::unexpected<Error> refuse_dim(Reason reason, std::integral auto dim,
                                            std::int64_t given, std::int64_t expected = 0) {
  return std::unexpected(Error{reason, static_cast<std::int64_t>(dim), given, expected});
}

}  // namespace layoutcheck

/// Returns from the caller with the error of a failed `Result`.
#define LAYOUTCHECK_TRY(result)                 \
  do {                                          \
    if (const auto& tried = (result); !tried) { \
      return std::unexpected(tried.error());    \
    }                                           \
  } while (false)
