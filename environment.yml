# What builds, runs and tests Netsmith. `./run` installs it into .deps/main.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - gxx=15
  - cmake=4
  - ninja
  - ccache
  - mold
  - qt6-main=6.12
  - libgl-devel
  - libprotobuf=7.35.1
  - libonnx=1.22
  - libopencv=5.0
  - onednn=3.13=omp*
  - onnxruntime-cpp=1.24.2=*cpu
  - libhwy
  - cli11
  - nlohmann_json
  - yaml-cpp
  - rapidcheck
