# What builds the program. The tests and other scripts add theirs from scripts/environments.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libtorch=2.14.1=cpu_mkl*
  - cli11=2.7.2
  - fmt=12.1.0
  - nlohmann_json=3.12.0
  - yaml-cpp=0.8.0
  - flatbuffers=25.12.19
  - gtest=1.17.0
  - benchmark=1.9.5
  - clangxx=22.1.0
  - compiler-rt=22.1.0
  - clang-tools=22.1.0
  - llvm-tools=22.1.0
  - lld=22.1.0
  - cmake=4.2.3
  - ninja=1.13.2
  - ccache=4.13.6
  - python=3.12
  - pip
