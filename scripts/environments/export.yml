# What loads and exports models, for `check --source` and its tests. ExecuTorch's package names the torch that it needs.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pip:
      - executorch==1.6.0
      - timm==1.0.32
      - transformers==5.27.1
