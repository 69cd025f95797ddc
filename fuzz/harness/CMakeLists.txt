layoutcheck_library(layoutcheck_laws SOURCES laws.cpp USES layoutcheck_core_target)
if(NOT LAYOUTCHECK_HARNESSES)
  return()
endif()

set(LAYOUTCHECK_FUZZING_ENGINE -fsanitize=fuzzer CACHE STRING "What links libFuzzer, or another engine")

function(layoutcheck_harness name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name}_fuzzer ${name}.cpp ${arg_SOURCES})
  target_include_directories(${name}_fuzzer PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name}_fuzzer PRIVATE ${arg_USES} ${LAYOUTCHECK_FUZZING_ENGINE})
endfunction()

layoutcheck_harness(core SOURCES case_input.cpp USES layoutcheck_laws layoutcheck_generate)
layoutcheck_harness(readers USES layoutcheck_pte layoutcheck_explain)
if(LAYOUTCHECK_TOOL)
  layoutcheck_harness(differential SOURCES case_input.cpp USES layoutcheck_fuzz)
endif()
