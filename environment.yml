# What builds and runs Netsmith. `./run` installs it into .deps/main.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler=2
  - gxx=15
  - cmake=4
  - ninja=1.13
  - ccache=4
  - mold=2.40
  - qt6-main=6.12
  - libgl-devel=1.7
  - libprotobuf=7.35.1
  - libonnx=1.22
  - libopencv=5.0
  - onednn=3.13=omp*
  - onnxruntime-cpp=1.24.2=*cpu
  - libhwy=1.4
  - cli11=2.7
  - nlohmann_json=3.12
  - yaml-cpp=0.8
  - zlib=1.3
  - mimalloc=3.2
