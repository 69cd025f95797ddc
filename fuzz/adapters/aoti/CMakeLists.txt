# A program of its own, since LibTorch defines the same functions as the library under test.
add_executable(layoutcheck-aoti adapter.cpp calls.cpp library.cpp)
target_link_libraries(layoutcheck-aoti PRIVATE
  layoutcheck_abort_trap layoutcheck_protocol layoutcheck_watched_core ${CMAKE_DL_LIBS})
target_link_options(layoutcheck-aoti PRIVATE LINKER:--export-dynamic-symbol=et_pal_*)

if(LAYOUTCHECK_TESTS AND NOT LAYOUTCHECK_SANITIZE)
  add_library(aoti_stand_in MODULE stand_in.cpp)
  target_link_options(aoti_stand_in PRIVATE LINKER:--no-as-needed)
  target_link_libraries(aoti_stand_in PRIVATE LibTorch::ATen ${CMAKE_DL_LIBS})
  set_target_properties(aoti_stand_in PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endif()
