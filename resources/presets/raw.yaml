description: Classifiers that normalize by themselves, from 0 to 255
open_size: [224, 224]
before:
  - resize: {mode: short_side, crop_fraction: 0.875, filter: bilinear, antialias: true}
  - crop
after:
  - softmax
  - top_k: {k: 5}
