#include "layoutcheck/tensor/values.h"

namespace layoutcheck {

void cast_elements(std::int64_t count, void* to, ScalarType to_dtype, const void* from,
                   ScalarType from_dtype) {
  with_value_type(from_dtype, [&]<class From>(From) {
    with_value_type(to_dtype, [&]<class To>(To) {
      if constexpr (can_cast(kDtypeOf<From>, kDtypeOf<To>)) {
        for (std::int64_t i = 0; i < count; ++i) store(to, i, convert<To>(load<From>(from, i)));
      }
    });
  });
}

}  // namespace layoutcheck
