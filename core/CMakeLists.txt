add_library(layoutcheck_model INTERFACE)
target_include_directories(layoutcheck_model INTERFACE
  "$<BUILD_INTERFACE:${LAYOUTCHECK_INCLUDE_DIR}>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(layoutcheck_model INTERFACE cxx_std_23)
if(LAYOUTCHECK_LINK_FMT)
  target_link_libraries(layoutcheck_model INTERFACE fmt::fmt)
else()
  target_link_libraries(layoutcheck_model INTERFACE fmt::fmt-header-only)
endif()

set(tensor_sources
  device/allocator.cpp device/simulated_device.cpp tensor/copy.cpp tensor/error.cpp
  tensor/factories.cpp tensor/filled.cpp tensor/layout.cpp tensor/layout_kind.cpp tensor/on_device.cpp tensor/steps.cpp
  tensor/storage.cpp tensor/strided_copy.cpp tensor/tensor.cpp tensor/validate.cpp tensor/values.cpp
  tensor/view_layout.cpp tensor/views.cpp)

# What an app links.
add_library(layoutcheck_core STATIC ${tensor_sources})
add_library(layoutcheck::core ALIAS layoutcheck_core)
target_link_libraries(layoutcheck_core PUBLIC layoutcheck_model)
set_target_properties(layoutcheck_core PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME core)
set_target_properties(layoutcheck_model PROPERTIES EXPORT_NAME model)
layoutcheck_guide_fuzzer(layoutcheck_core)

if(NOT LAYOUTCHECK_RUNS_CASES)
  return()
endif()

# What the fuzzer links: the same code, with its signed overflows counted. A build that has a
# sanitizer runtime stops on them instead.
if(LAYOUTCHECK_HARNESSES OR LAYOUTCHECK_SANITIZE)
  add_library(layoutcheck_watched_core ALIAS layoutcheck_core)
else()
  layoutcheck_library(layoutcheck_watched_core SOURCES ${tensor_sources} USES layoutcheck_model)
  layoutcheck_watch_overflow(layoutcheck_watched_core)
  target_link_libraries(layoutcheck_watched_core PUBLIC layoutcheck_overflow_watch)
  if(LAYOUTCHECK_COVERAGE)
    target_compile_options(layoutcheck_watched_core PRIVATE -fprofile-instr-generate -fcoverage-mapping)
    target_link_options(layoutcheck_watched_core PUBLIC -fprofile-instr-generate)
  endif()
endif()

add_compile_options(${small_counts})
add_subdirectory(formats)
add_subdirectory(device)
layoutcheck_library(layoutcheck_explain
  SOURCES explain/anatomy.cpp explain/explanation.cpp explain/fixes.cpp explain/loader.cpp
          explain/memory_plan.cpp explain/model_input.cpp explain/sketch.cpp explain/step_fixes.cpp explain/tensor_fixes.cpp
          explain/xnnpack_formats.cpp explain/xnnpack_orders.cpp
  USES layoutcheck_formats layoutcheck_watched_core)
layoutcheck_guide_fuzzer(layoutcheck_explain)

layoutcheck_test(core_test
  SOURCES device/simulated_device_test.cpp model/dims_test.cpp tensor/factories_test.cpp
          tensor/filled_test.cpp tensor/steps_test.cpp tensor/tensor_test.cpp tensor/validate_test.cpp
          tensor/on_device_test.cpp tensor/views_test.cpp
  USES layoutcheck::core)
layoutcheck_test(no_heap_test SOURCES tensor/no_heap_test.cpp USES layoutcheck::core)
layoutcheck_test(formats_test
  SOURCES formats/case_reader_test.cpp formats/json_splitter_test.cpp formats/pt2_reader_test.cpp
          formats/pte_reader_test.cpp formats/spellings_test.cpp
  USES layoutcheck_pte layoutcheck_core_target layoutcheck_generate)
layoutcheck_test(explain_test SOURCES explain/explanation_test.cpp explain/memory_plan_test.cpp explain/model_input_test.cpp
  explain/xnnpack_orders_test.cpp
  USES layoutcheck_explain layoutcheck_core_target layoutcheck_generate)
