# PyTorch for the CPU, which PyPI offers only with gigabytes of CUDA. `./run bench` installs this file and then
# requirements.txt into .deps/bench.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch=2.13=cpu*
  - torchvision=0.28=cpu*
  - numpy=2.5
  - pillow=12
  - pip
