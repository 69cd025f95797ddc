#pragma once

#include <c10/core/ScalarType.h>
#include <c10/util/ArrayRef.h>
#include <c10/util/Exception.h>

#include <stdexcept>

#include "layoutcheck/model/dims.h"
#include "layoutcheck/model/dtype.h"

// Private to the reference's sources and tests: no other header includes ATen.

namespace layoutcheck::reference {

inline c10::IntArrayRef ref(IntList values) { return {values.data(), values.size()}; }

inline c10::ScalarType aten_type(ScalarType dtype) { return static_cast<c10::ScalarType>(dtype); }

/// Whether ATen lets the call through.
template <class Call>
[[gnu::always_inline]] inline bool passes(const Call& call) {
  try {
    call();
    return true;
  } catch (const c10::Error&) {
    return false;
  } catch (const std::runtime_error&) {  // What a Scalar that overflows its type throws.
    return false;
  }
}

/// Turns off stack traces in errors, which cost more than the errors do, warnings, and threads.
void quieten_aten();

}  // namespace layoutcheck::reference
