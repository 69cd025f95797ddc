#pragma once

#include <cstdint>

#include "layoutcheck/model/names.h"

namespace layoutcheck {

/// A way in which PyTorch can run a program, to be compared with eager PyTorch. Fake tensors only
/// predict the layout of a result.
enum class Backend : std::uint8_t { ExecuTorch, Xnnpack, Inductor, AotEager, Fake };

constexpr auto names(Backend) {
  return word_list("executorch", "xnnpack", "inductor", "aot-eager", "fake");
}

constexpr bool is_exporter(Backend backend) { return backend <= Backend::Xnnpack; }
constexpr bool is_compiler(Backend backend) {
  return backend == Backend::Inductor || backend == Backend::AotEager;
}

/// What `torch.compile` calls it.
constexpr std::string_view compiler_name(Backend backend) {
  return backend == Backend::AotEager ? "aot_eager" : name_of(backend);
}

/// What a backend was doing when it failed or refused.
enum class Stage : std::uint8_t { Import, Eager, Export, Compile, Load, Run };

constexpr auto names(Stage) {
  return word_list("import", "eager", "export", "compile", "load", "run");
}

}  // namespace layoutcheck
