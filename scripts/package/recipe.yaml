package:
  name: layoutcheck
  version: 0.3.0

source:
  path: ../..

build:
  script:
    - cmake -S . -B conda-build -G Ninja ${CMAKE_ARGS} -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_PREFIX_PATH="$PREFIX"
    - cmake --build conda-build -j "$CPU_COUNT" --target layoutcheck layoutcheck_core
    - cmake --install conda-build

requirements:
  build:
    - gxx_linux-64 15.*
    - sysroot_linux-64 2.28.*
    - cmake
    - ninja
    - flatbuffers 25.12.19.*
  host:
    - libtorch 2.14.1.* cpu_mkl*
    - cli11 2.7.2.*
    - fmt 12.1.0.*
    - nlohmann_json 3.12.0.*
    - yaml-cpp 0.8.0.*
    - libiconv
    - flatbuffers 25.12.19.*
  ignore_run_exports:
    by_name:
      - flatbuffers # Only its headers are used.

tests:
  - script:
      - layoutcheck fuzz --cases 10000
      - layoutcheck replay

about:
  summary: A fuzzer and differential validator for tensor layouts, with LibTorch as its oracle
