# Tests of the program from outside, with the python3 that is on PATH when they run.
function(command_test name)
  add_test(NAME ${name} COMMAND python3 -B -m unittest test_${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION
    "PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONPATH=set:${CMAKE_CURRENT_SOURCE_DIR};PYTHONDONTWRITEBYTECODE=set:1")
endfunction()

add_executable(layoutcheck-stand-in-cuda)
target_link_libraries(layoutcheck-stand-in-cuda PRIVATE layoutcheck_tool layoutcheck_stand_in_cuda)
command_test(cuda)
set_tests_properties(cuda PROPERTIES ENVIRONMENT "LAYOUTCHECK_NO_GPU=${LAYOUTCHECK_NO_GPU};GPU_OPERATORS=${gpu_operators}")

command_test(check)
command_test(ci_formats)
command_test(false_passes)
command_test(models)
command_test(pasted)
command_test(program_input)
command_test(reports)
command_test(runs)
command_test(targets)
# The longest tests start first, so that no core is idle at the end.
set_tests_properties(pasted PROPERTIES COST 500)
if(LAYOUTCHECK_HARNESSES)
  command_test(harnesses)
  set_tests_properties(harnesses PROPERTIES COST 1000)
endif()
if(NOT LAYOUTCHECK_SANITIZE)
  command_test(advice)
  command_test(aoti)
  set_tests_properties(aoti PROPERTIES ENVIRONMENT "LIBTORCH=${LibTorch_INCLUDE_DIR}/..")
  command_test(baselines)
  command_test(configure)
  set_tests_properties(configure PROPERTIES ENVIRONMENT
    "CMAKE=${CMAKE_COMMAND};CXX=${CMAKE_CXX_COMPILER};LIBTORCH=${LibTorch_INCLUDE_DIR}/..;LAYOUTCHECK_BUILD=${PROJECT_BINARY_DIR}")
  command_test(endings)
  command_test(manual)
  command_test(operators)
  add_test(NAME python_package COMMAND python3 -B -m unittest test_package test_trust
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/tool/python/tests")
  set_tests_properties(python_package PROPERTIES ENVIRONMENT OMP_NUM_THREADS=1)
  set_tests_properties(manual operators python_package PROPERTIES COST 1000)
  command_test(pytorch_profile)
  command_test(released)
  set(compile "${CMAKE_CXX_COMPILER}" -std=c++23 "-I${LAYOUTCHECK_INCLUDE_DIR}"
    "-isystem$<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>"
    main.cpp "$<TARGET_FILE:layoutcheck_core>" "$<TARGET_LINKER_FILE:fmt::fmt>"
    "-Wl,-rpath,$<TARGET_FILE_DIR:fmt::fmt>")
  list(JOIN compile "|" compile)
  set_tests_properties(manual released PROPERTIES ENVIRONMENT "LAYOUTCHECK_COMPILE=${compile}")
endif()
