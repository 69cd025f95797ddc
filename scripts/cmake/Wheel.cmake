# What pip builds. The Python functions need only a compiler. The command is built too if the Python
# has executorch and the compiler is new enough, or if LAYOUTCHECK_TOOL says so.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

# -I looks past pip's isolation, into the environment that the package is for.
if(NOT LAYOUTCHECK_SITE_PACKAGES)
  execute_process(OUTPUT_VARIABLE LAYOUTCHECK_SITE_PACKAGES OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET
    COMMAND "${Python_EXECUTABLE}" -I -c "import importlib.metadata as m; print(m.distribution('executorch').locate_file(''))")
endif()
if(NOT DEFINED LAYOUTCHECK_TOOL)
  try_compile(is_new_enough SOURCE_FROM_CONTENT new.cpp [[
      #include <expected>
      #include <ranges>
      std::expected<int, int> one;
      auto view = std::views::chunk_by;
      int main() {}]] CXX_STANDARD 23 NO_CACHE)
  set(LAYOUTCHECK_TOOL OFF)
  if(LAYOUTCHECK_SITE_PACKAGES AND is_new_enough)
    set(LAYOUTCHECK_TOOL ON)
  else()
    message(NOTICE "Building without the command, which needs the executorch package and g++ 13 or later")
  endif()
endif()
if(NOT LAYOUTCHECK_TOOL)
  return()
elseif(NOT LAYOUTCHECK_SITE_PACKAGES)
  message(FATAL_ERROR "The command needs the executorch package: install that first")
endif()

foreach(package torch executorch)
  file(GLOB info RELATIVE "${LAYOUTCHECK_SITE_PACKAGES}" "${LAYOUTCHECK_SITE_PACKAGES}/${package}-*.dist-info")
  if(NOT info MATCHES "^${package}-([^+;]+)[^;]*\\.dist-info$")
    message(FATAL_ERROR "The command needs one ${package} package in ${LAYOUTCHECK_SITE_PACKAGES}")
  endif()
  set(${package}_built_for "${CMAKE_MATCH_1}")
endforeach()
configure_file(tool/python/launcher.py launcher/layoutcheck @ONLY)
install(PROGRAMS "${PROJECT_BINARY_DIR}/launcher/layoutcheck" DESTINATION "${SKBUILD_SCRIPTS_DIR}")

set(LAYOUTCHECK_EXECUTORCH ON)
set(executorch_ROOT "${LAYOUTCHECK_SITE_PACKAGES}/executorch")
set(LibTorch_INCLUDE_DIR "${LAYOUTCHECK_SITE_PACKAGES}/torch/include" CACHE PATH "")
# A torch for the CPU has no such library, so the launcher loads it where there is one.
set(LibTorch_CUDA "" CACHE FILEPATH "")
set(CMAKE_INSTALL_BINDIR layoutcheck/program/bin)
set(CMAKE_INSTALL_LIBDIR layoutcheck/program/lib)
set(CMAKE_INSTALL_DATADIR layoutcheck/program/share)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Each library that the machine lacks is downloaded.
include(FetchContent)
set(YAML_CPP_BUILD_TOOLS OFF)
set(FLATBUFFERS_BUILD_TESTS OFF)
set(FLATBUFFERS_BUILD_FLATLIB OFF)
set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
macro(layoutcheck_download name oldest repository tag)
  find_package(${name} ${oldest} CONFIG QUIET)
  if(NOT ${name}_FOUND)
    FetchContent_Declare(${name} GIT_REPOSITORY "https://github.com/${repository}" GIT_TAG ${tag} GIT_SHALLOW ON
                         GIT_SUBMODULES "" OVERRIDE_FIND_PACKAGE)
    list(APPEND downloads ${name})
  endif()
endmacro()
layoutcheck_download(fmt ${LAYOUTCHECK_OLDEST_FMT} fmtlib/fmt 12.1.0)
layoutcheck_download(nlohmann_json 3.11 nlohmann/json v3.11.3)
layoutcheck_download(CLI11 2.6 CLIUtils/CLI11 v2.7.2)
layoutcheck_download(yaml-cpp 0.8 jbeder/yaml-cpp 0.8.0)
layoutcheck_download(flatbuffers "" google/flatbuffers v25.12.19)
block(PROPAGATE flatbuffers_SOURCE_DIR)
  set(CMAKE_UNITY_BUILD OFF)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG -include cstdint")  # yaml-cpp 0.8 leaves that header out.
  set(FMT_INSTALL OFF)
  set(FLATBUFFERS_INSTALL OFF)
  if(downloads)
    FetchContent_MakeAvailable(${downloads})
  endif()
endblock()
if(flatbuffers IN_LIST downloads)
  set(FLATBUFFERS_INCLUDE_DIR "${flatbuffers_SOURCE_DIR}/include")
  set(FLATC flatc)  # The target of that name.
endif()
