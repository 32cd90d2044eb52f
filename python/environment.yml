# What builds, tests and lints the package.
channels: [conda-forge]
dependencies:
  - python=3.12
  - pip
  - python-build
  - nanobind
  - scikit-build-core
  - scikit-learn
  - pandas
  - polars
  - pytest
  - ruff
  - mypy
  - scipy-stubs
