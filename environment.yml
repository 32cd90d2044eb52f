# All that `./run demo` and `./run test` need, without root: see docs/guide/installing.md.
name: plumbline
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx
  - binutils
  - cmake
  - ninja
  - make
  - git
  - pkg-config
  - eigen
  - nlohmann_json
  - catch2
  - benchmark
  - cli11
  - libutf8proc
  - jq
