# The independent references of the tests. `./run test` installs them into .deps/test.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - onnx=1.22
  - onnxruntime=1.26=*cpu
  - numpy=2.4
  - pillow=12
  - py-opencv=5.0
  - pyyaml=6
  - pytest=9
  - pycocotools=2.0
