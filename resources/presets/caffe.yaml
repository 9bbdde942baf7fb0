description: Caffe classifiers, in BGR with the mean taken off
open_size: [224, 224]
before:
  - resize: {mode: short_side, crop_fraction: 0.875, filter: bilinear, antialias: false}
  - crop
  - color: {to: bgr}
  - normalize: {mean: [104, 117, 123]}
after:
  - softmax
  - top_k: {k: 5}
