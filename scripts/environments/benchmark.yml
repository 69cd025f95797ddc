# The Python peers of scripts/benchmark.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pytorch=2.14.1=cpu_mkl*
  - hypothesis=6.170.1
