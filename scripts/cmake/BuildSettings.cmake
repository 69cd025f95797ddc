# Compiler settings, and the functions that declare libraries, tests and benchmarks.

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# core/ is installed as include/layoutcheck, and is included by that name here too.
set(LAYOUTCHECK_INCLUDE_DIR "${PROJECT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${LAYOUTCHECK_INCLUDE_DIR}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/core" "${LAYOUTCHECK_INCLUDE_DIR}/layoutcheck" SYMBOLIC)

set(warnings -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion)
if(LAYOUTCHECK_WERROR)
  list(APPEND warnings -Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")

# For code that handles cases. Only the tensor library must show that each count fits 32 bits.
set(small_counts $<$<PLATFORM_ID:Emscripten>:-Wno-shorten-64-to-32>)

if(LAYOUTCHECK_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
# A harness may get its sanitizer from outside, as it does in ClusterFuzzLite.
if(LAYOUTCHECK_SANITIZE OR LAYOUTCHECK_HARNESSES)
  add_library(layoutcheck_leak_suppressions OBJECT "${PROJECT_SOURCE_DIR}/fuzz/harness/leak_suppressions.cpp")
  add_library(layoutcheck_sanitized_program INTERFACE)
  target_sources(layoutcheck_sanitized_program INTERFACE
    "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<TARGET_OBJECTS:layoutcheck_leak_suppressions>>")
  link_libraries("$<BUILD_INTERFACE:layoutcheck_sanitized_program>")
endif()

if(LAYOUTCHECK_TESTS)
  find_package(GTest REQUIRED)
endif()
if(LAYOUTCHECK_BENCHMARKS)
  find_package(benchmark REQUIRED)
endif()
if(PROJECT_IS_TOP_LEVEL)
  enable_testing()
endif()

# A static library of the program's own, which includes from the top of the tree.
function(layoutcheck_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(${name} STATIC ${arg_SOURCES})
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PUBLIC ${arg_USES})
endfunction()

# One GoogleTest program. CTest runs it whole, as loading LibTorch for each test would be slow.
function(layoutcheck_test name)
  if(NOT LAYOUTCHECK_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE ${arg_USES} GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE "LAYOUTCHECK_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
  # Optimising the tests' own code would double the build, for nothing.
  target_compile_options(${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

# A command that needs a GPU. It is skipped only if it says that there is none: one that is busy or
# broken fails the test.
set(LAYOUTCHECK_NO_GPU "no NVIDIA driver is installed|CUDA error 100:|this build has no CUDA")
function(layoutcheck_gpu_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS gpu SKIP_REGULAR_EXPRESSION "${LAYOUTCHECK_NO_GPU}")
endfunction()

function(layoutcheck_benchmark name)
  if(NOT LAYOUTCHECK_BENCHMARKS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name} EXCLUDE_FROM_ALL ${arg_SOURCES})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE ${arg_USES} benchmark::benchmark_main)
  if(NOT TARGET benchmarks)
    add_custom_target(benchmarks)
  endif()
  add_dependencies(benchmarks ${name})
endfunction()

# Has UBSan call fuzz/targets/overflow_watch.cpp on each signed overflow in the target, and go on.
function(layoutcheck_watch_overflow target)
  target_compile_options(${target} PRIVATE -fsanitize=signed-integer-overflow
                                           -fsanitize-recover=signed-integer-overflow)
endfunction()

# Gives libFuzzer feedback from the target. Code that only carries cases about goes without.
function(layoutcheck_guide_fuzzer target)
  if(LAYOUTCHECK_HARNESSES AND LAYOUTCHECK_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endif()
endfunction()
