# What compiles the tensor library to WebAssembly, and runs it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - emscripten=4.0.9
  - nodejs=26.10.0
  - python=3.13
