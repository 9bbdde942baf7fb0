description: Grey classifiers, from 0 to 1
open_size: [28, 28]
before:
  - resize: {mode: stretch, filter: bilinear, antialias: true}
  - color: {to: gray}
  - normalize: {divide: 255}
after:
  - softmax
  - top_k: {k: 5}
