# The linters, and what the manual's snippets and the schema are tested with.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pytorch=2.14.1=cpu_mkl*
  - numpy=2.5.4
  - scipy=1.18.1
  - jsonschema=4.26.0
  - pip
  - nanobind=2.12.0
  - scikit-build-core=1.1.1
  - actionlint=1.7.12
  - mypy=1.20.0
  - ruff=0.16.9
  - shellcheck=0.11.0
