# The formatters and linters. `./run lint` and `./run format` install them into .deps/lint.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1.0
  - clang=22.1.0
  - llvm-openmp
  - python=3.11
  - ruff=0.16
  - mypy=2.3
