layoutcheck_library(layoutcheck_generate
  SOURCES generate/generator.cpp generate/layouts.cpp generate/mutator.cpp generate/steps.cpp
          generate/sweep.cpp generate/values.cpp
  USES layoutcheck_model)

layoutcheck_library(layoutcheck_overflow_watch SOURCES targets/overflow_watch.cpp)
if(LAYOUTCHECK_SANITIZE OR LAYOUTCHECK_HARNESSES)
  target_compile_definitions(layoutcheck_overflow_watch PRIVATE LAYOUTCHECK_WRAP_UBSAN)
  target_link_options(layoutcheck_overflow_watch INTERFACE LINKER:--wrap=__ubsan_handle_mul_overflow)
endif()

# What any target needs to speak the protocol. The ExecuTorch adapter links it too.
layoutcheck_library(layoutcheck_protocol
  SOURCES targets/elements.cpp targets/footprint.cpp exec/channel.cpp exec/method_run.cpp exec/server.cpp
          exec/tensor_files.cpp
  USES layoutcheck_formats layoutcheck_overflow_watch)
if(EMSCRIPTEN)  # A target for Node reads the real stdin, and its cases may need megabytes.
  target_link_options(layoutcheck_protocol INTERFACE
    -sNODERAWFS -sEXIT_RUNTIME -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=1MB)
endif()

# What a target needs to take operator calls.
layoutcheck_library(layoutcheck_call_memory
  SOURCES operators/memory.cpp operators/pages.cpp operators/strides.cpp operators/values.cpp
  USES layoutcheck_watched_core)

layoutcheck_library(layoutcheck_core_target
  SOURCES targets/core_as_pytorch.cpp targets/core_target.cpp
  USES layoutcheck_protocol layoutcheck_watched_core)

# It replaces operator new, so only an adapter's own program links it.
layoutcheck_library(layoutcheck_abort_trap SOURCES adapters/abort_trap.cpp)
set_target_properties(layoutcheck_abort_trap PROPERTIES EXCLUDE_FROM_ALL ON)

add_executable(layoutcheck-core adapters/core/adapter.cpp)
target_link_libraries(layoutcheck-core PRIVATE layoutcheck_core_target)
set_target_properties(layoutcheck-core PROPERTIES EXCLUDE_FROM_ALL $<NOT:$<BOOL:${LAYOUTCHECK_CORE_TARGET}>>)

add_subdirectory(harness)
if(LAYOUTCHECK_EXECUTORCH)
  add_subdirectory(adapters/executorch)
endif()
if(NOT LAYOUTCHECK_TOOL)
  return()
endif()

add_subdirectory(adapters/aoti)

layoutcheck_library(layoutcheck_legacy SOURCES targets/legacy_strides.cpp USES layoutcheck_model layoutcheck_overflow_watch)
layoutcheck_watch_overflow(layoutcheck_legacy)

layoutcheck_library(layoutcheck_grade
  SOURCES grade/difference.cpp grade/mismatch.cpp rules/executorch.cpp rules/layout_rules.cpp
          rules/rules.cpp rules/value_rules.cpp
  USES layoutcheck_reference)
layoutcheck_guide_fuzzer(layoutcheck_grade)

find_package(yaml-cpp 0.8 REQUIRED)
layoutcheck_library(layoutcheck_operators
  SOURCES compare/numbers.cpp compare/outputs.cpp compare/results.cpp operators/ambiguity.cpp operators/arguments.cpp operators/call_generator.cpp operators/call_shape.cpp operators/catalog.cpp
          operators/choice.cpp operators/completion.cpp operators/facts.cpp
          operators/growth.cpp operators/layouts.cpp operators/preconditions.cpp operators/program_memory.cpp
          operators/random_layouts.cpp operators/recorded_calls.cpp operators/special_values.cpp
          operators/stride_patterns.cpp operators/survey.cpp operators/valid_calls.cpp
  USES layoutcheck_call_memory layoutcheck_formats layoutcheck_reference layoutcheck_text yaml-cpp::yaml-cpp)
# Each recorded call becomes a string literal.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS operators/recorded_calls.jsonl)
file(READ operators/recorded_calls.jsonl recorded_calls)
string(REGEX REPLACE "([^\n]+)" "R\"call(\\1)call\"," recorded_calls "${recorded_calls}")
file(CONFIGURE OUTPUT recorded_calls.inc CONTENT "@recorded_calls@" @ONLY)
target_include_directories(layoutcheck_operators PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

layoutcheck_library(layoutcheck_plain_calls SOURCES adapters/libtorch/plain_calls.cpp USES layoutcheck_protocol layoutcheck_reference)
target_link_libraries(layoutcheck_plain_calls PRIVATE LibTorch::ATen)
target_compile_options(layoutcheck_plain_calls PRIVATE -fno-sanitize=undefined)

layoutcheck_library(layoutcheck_kinds
  SOURCES compare/referee.cpp operators/probes.cpp kinds/checker.cpp kinds/kind.cpp
          kinds/calls/call_checker.cpp kinds/calls/call_kind.cpp kinds/calls/cpp_reproducer.cpp
          kinds/calls/python_reproducer.cpp kinds/calls/shrink.cpp kinds/calls/tensor_shrinker.cpp kinds/calls/text.cpp
          kinds/calls/fake_checker.cpp kinds/python_text.cpp
          kinds/programs/cause.cpp kinds/programs/edits.cpp kinds/programs/generator.cpp kinds/programs/graph.cpp
          kinds/programs/program_checker.cpp kinds/programs/program_kind.cpp kinds/programs/script.cpp
          kinds/programs/script_checker.cpp kinds/programs/shrink.cpp kinds/programs/trace.cpp
          kinds/tensors/cpp_lines.cpp kinds/tensors/peer_checker.cpp kinds/tensors/python_lines.cpp
          kinds/tensors/reference_checker.cpp kinds/tensors/round_trip_checker.cpp kinds/tensors/shrink.cpp
          kinds/tensors/tensor_kind.cpp
  USES layoutcheck_core_target layoutcheck_grade layoutcheck_operators layoutcheck_pte)

layoutcheck_library(layoutcheck_fuzz
  SOURCES adapters/libtorch/target.cpp exec/child_process.cpp exec/child_target.cpp exec/json_target.cpp
          exec/process_target.cpp exec/python_target.cpp exec/shared_target.cpp exec/stop.cpp
          run/backend_tally.cpp run/baseline.cpp run/block.cpp run/campaign.cpp run/expect.cpp run/finding.cpp run/findings.cpp
          run/passing.cpp run/reduce.cpp run/sequence.cpp run/source.cpp run/summary.cpp run/workers.cpp
  USES layoutcheck_generate layoutcheck_kinds layoutcheck_legacy layoutcheck_plain_calls)

find_package(Threads REQUIRED)
layoutcheck_library(layoutcheck_check
  SOURCES check/chosen_input.cpp check/inspector.cpp
          models/advice.cpp models/bundles.cpp models/delegates.cpp
          models/instruction_calls.cpp models/method_facts.cpp models/model_checker.cpp models/model_result.cpp
          models/output_judge.cpp models/runtime.cpp models/whole_run.cpp
  USES layoutcheck_explain layoutcheck_fuzz layoutcheck_pte Threads::Threads)

layoutcheck_library(layoutcheck_source
  SOURCES source/bisect.cpp source/call_plan.cpp source/diagnosis.cpp source/provenance.cpp source/source_adapter.cpp
          source/source_checker.cpp source/source_runner.cpp source/variant.cpp
  USES layoutcheck_check)

layoutcheck_test(fuzz_test
  SOURCES compare/numbers_test.cpp compare/outputs_test.cpp source/bisect_test.cpp
          exec/shared_target_test.cpp generate/generator_test.cpp operators/call_generator_test.cpp run/campaign_test.cpp 
          kinds/programs/program_test.cpp kinds/tensors/reference_checker_test.cpp kinds/tensors/round_trip_checker_test.cpp kinds/tensors/shrink_test.cpp
  USES layoutcheck_source)
if(LAYOUTCHECK_TESTS AND NOT LAYOUTCHECK_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  layoutcheck_test(overflow_watch_test SOURCES targets/overflow_watch_test.cpp USES layoutcheck_overflow_watch)
  target_compile_options(overflow_watch_test PRIVATE -fsanitize=signed-integer-overflow,unsigned-integer-overflow)
endif()
layoutcheck_test(reference_test SOURCES run/reference_test.cpp USES layoutcheck_fuzz LibTorch::ATen)
layoutcheck_benchmark(peer_benchmark SOURCES run/peer_benchmark.cpp
  USES layoutcheck::core layoutcheck_generate LibTorch::ATen)
if(LAYOUTCHECK_TESTS OR LAYOUTCHECK_BENCHMARKS)
  layoutcheck_library(layoutcheck_planted
    SOURCES planted/data_bugs.cpp planted/hunt.cpp planted/kernel_bugs.cpp planted/layout_bugs.cpp planted/view_bugs.cpp
    USES layoutcheck_fuzz)
endif()
layoutcheck_test(planted_test SOURCES planted/planted_test.cpp USES layoutcheck_planted)
layoutcheck_benchmark(planted_benchmark SOURCES planted/planted_benchmark.cpp USES layoutcheck_planted)
layoutcheck_benchmark(call_benchmark SOURCES run/call_benchmark.cpp USES layoutcheck_fuzz)
layoutcheck_benchmark(loop_benchmark SOURCES run/loop_benchmark.cpp USES layoutcheck_fuzz)
