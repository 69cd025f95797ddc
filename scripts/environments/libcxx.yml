# The standard library that ClusterFuzzLite compiles with.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libcxx-devel=22.1.0
