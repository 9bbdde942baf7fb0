description: Classifiers that take the whole image, from 0 to 1
open_size: [224, 224]
before:
  - resize: {mode: stretch, filter: bilinear, antialias: true}
  - normalize: {divide: 255}
after:
  - softmax
  - top_k: {k: 5}
