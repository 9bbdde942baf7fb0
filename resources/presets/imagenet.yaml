description: torchvision and timm classifiers
open_size: [224, 224]
before:
  - resize: {mode: short_side, crop_fraction: 0.875, filter: bilinear, antialias: true}
  - crop
  - normalize: {divide: 255, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
after:
  - softmax
  - top_k: {k: 5}
