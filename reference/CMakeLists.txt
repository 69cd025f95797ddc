find_package(LibTorch 2.7 REQUIRED)

# It links the model, and never the layout rules.
layoutcheck_library(layoutcheck_reference
  SOURCES archive.cpp dtypes.cpp interpreter.cpp library.cpp new_memory.cpp operators.cpp pytorch.cpp schemas.cpp shapes.cpp tensor.cpp
  USES layoutcheck_model)
target_link_libraries(layoutcheck_reference PRIVATE LibTorch::ATen ${CMAKE_DL_LIBS})
target_compile_definitions(layoutcheck_reference PRIVATE "LAYOUTCHECK_LIBTORCH_VERSION=\"${LibTorch_VERSION}\"")
if(LibTorch_CUDA)
  # ATen looks for its CUDA half once, so that has to be there from the start.
  target_link_libraries(layoutcheck_reference PRIVATE
    "-Wl,--push-state,--no-as-needed" "${LibTorch_CUDA}" "-Wl,--pop-state")
endif()
# ATen's inline code is not ours to hold to UBSan, and the rules read the strides that it wraps.
target_compile_options(layoutcheck_reference PRIVATE -fno-sanitize=undefined -fwrapv)
