# What builds the conda package, and an app that has a compiler and fmt but no LibTorch.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build=0.63.0
  - gxx=13.4.0
  - fmt=12.1.0
  - cmake=4.2.3
  - ninja=1.13.2
