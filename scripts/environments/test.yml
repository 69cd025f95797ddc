# The linters, and what the manual's snippets and the schema are tested with.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch=2.13.0=cpu_generic*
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
