description: TensorFlow and ViT classifiers, from -1 to 1
open_size: [224, 224]
before:
  - resize: {mode: short_side, crop_fraction: 0.875, filter: bilinear, antialias: true}
  - crop
  - normalize: {mean: [127.5], std: [127.5]}
after:
  - softmax
  - top_k: {k: 5}
