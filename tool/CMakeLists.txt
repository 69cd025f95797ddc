find_package(CLI11 2.6 REQUIRED)

add_library(layoutcheck_tool OBJECT
  main.cpp inputs.cpp option_values.cpp options.cpp
  commands/adapter.cpp commands/check.cpp commands/commands.cpp commands/model_files.cpp
  commands/run.cpp commands/targets.cpp
  report/check_report.cpp report/ci_report.cpp report/finding_text.cpp report/layout_detail.cpp
  report/mermaid.cpp report/message_report.cpp report/model_report.cpp report/output.cpp report/reports.cpp report/run_notes.cpp
  report/run_report.cpp report/support_report.cpp report/terminal.cpp)
target_link_libraries(layoutcheck_tool PUBLIC layoutcheck_source layoutcheck_pasted PRIVATE CLI11::CLI11)
add_executable(layoutcheck)
target_link_libraries(layoutcheck PRIVATE layoutcheck_tool layoutcheck_cuda)
add_dependencies(layoutcheck layoutcheck-aoti)
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)  # It runs once, and is slow to optimise.

# The corpus is found from the program's own place, so the build tree mirrors an install.
file(RELATIVE_PATH data_from_bin "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_DATADIR}/layoutcheck")
get_filename_component(data_dir "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${data_from_bin}" ABSOLUTE)
file(MAKE_DIRECTORY "${data_dir}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/corpus" "${data_dir}/corpus" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}" "${data_dir}/source" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/scripts/build-adapter" "${data_dir}/build-adapter" SYMBOLIC)
get_target_property(fmt_include_dir fmt::fmt-header-only INTERFACE_INCLUDE_DIRECTORIES)
get_target_property(json_include_dirs nlohmann_json::nlohmann_json INTERFACE_INCLUDE_DIRECTORIES)
list(GET json_include_dirs 0 json_include_dir)
list(GET fmt_include_dir 0 fmt_include_dir)
set(adapter_headers "${fmt_include_dir}/fmt" "${json_include_dir}/nlohmann")
list(TRANSFORM adapter_headers REPLACE "^\\$<BUILD_INTERFACE:(.*)>" "\\1")  # If they were downloaded.
set(adapter_headers ${adapter_headers} PARENT_SCOPE)
file(MAKE_DIRECTORY "${data_dir}/include")
foreach(folder IN LISTS adapter_headers)
  get_filename_component(library "${folder}" NAME)
  file(CREATE_LINK "${folder}" "${data_dir}/include/${library}" SYMBOLIC)
endforeach()
target_compile_definitions(layoutcheck_tool PRIVATE
  "LAYOUTCHECK_VERSION=\"${PROJECT_VERSION}\"" "LAYOUTCHECK_DATA_FROM_BIN=\"${data_from_bin}\"")

layoutcheck_gpu_test(gpu_round_trips layoutcheck roundtrip --device cuda --seed 1 --cases 2000)
# Only a round trip can skip this test, so it fails where there is a GPU that LibTorch cannot use.
set(gpu_operators "$0 roundtrip --cases 1 && $0 fuzz --target libtorch --device cuda --operators neg,add,sum \
--seed 1 --cases 2000 --jobs 1")
layoutcheck_gpu_test(gpu_operators sh -c "${gpu_operators}" "$<TARGET_FILE:layoutcheck>")
file(GLOB corpus "${PROJECT_SOURCE_DIR}/corpus/*")
list(FILTER corpus EXCLUDE REGEX "/known$")
layoutcheck_gpu_test(gpu_corpus layoutcheck roundtrip --device cuda ${corpus})

if(LAYOUTCHECK_TESTS)
  add_subdirectory(tests)
endif()
