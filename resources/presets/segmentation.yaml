description: torchvision segmenters, with a map for each class
open_size: [520, 520]
before:
  - resize: {mode: stretch, filter: bilinear, antialias: true}
  - normalize: {divide: 255, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
after:
  - mask
