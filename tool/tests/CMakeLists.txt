# Tests of the program from outside, with the python3 that is on PATH when they run.
function(command_test name)
  add_test(NAME ${name} COMMAND python3 -B -m unittest test_${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION
    "PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONPATH=set:${CMAKE_CURRENT_SOURCE_DIR};PYTHONDONTWRITEBYTECODE=set:1")
endfunction()

command_test(check)
command_test(ci_formats)
command_test(models)
command_test(runs)
command_test(targets)
if(LAYOUTCHECK_HARNESSES)
  command_test(harnesses)
endif()
if(NOT LAYOUTCHECK_SANITIZE)
  command_test(manual)
  command_test(operators)
  command_test(pytorch_profile)
  command_test(released)
  set(compile "${CMAKE_CXX_COMPILER}" -std=c++23 "-I${LAYOUTCHECK_INCLUDE_DIR}"
    "-isystem$<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>"
    main.cpp "$<TARGET_FILE:layoutcheck_core>" "$<TARGET_LINKER_FILE:fmt::fmt>"
    "-Wl,-rpath,$<TARGET_FILE_DIR:fmt::fmt>")
  list(JOIN compile "|" compile)
  set_tests_properties(manual released PROPERTIES ENVIRONMENT "LAYOUTCHECK_COMPILE=${compile}")
endif()
