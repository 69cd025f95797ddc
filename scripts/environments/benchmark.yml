# The Python peers of scripts/benchmark.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch=2.13.0=cpu_generic*
  - hypothesis=6.170.1
