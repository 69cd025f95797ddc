#pragma once

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>
#include <c10/util/ArrayRef.h>
#include <c10/util/Exception.h>

#include <stdexcept>

#include "layoutcheck/model/dims.h"
#include "layoutcheck/model/dtype.h"

namespace at {
class Tensor;
}  // namespace at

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

/// A tensor over memory that it does not own. A resize past the end moves it to memory of its own.
at::Tensor over_memory(void* data, std::size_t nbytes, c10::ScalarType type, c10::Device device);

/// Turns off stack traces in errors, which cost more than the errors do, warnings, and threads.
void quieten_aten();

}  // namespace layoutcheck::reference
