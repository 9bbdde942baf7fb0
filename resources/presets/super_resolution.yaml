description: Networks that enlarge the luma of an image
open_size: [224, 224]
before:
  - resize: {mode: short_side, filter: bicubic, antialias: true}
  - crop
  - color: {to: y}
  - normalize: {divide: 255}
after:
  - picture: {multiply: 255, color: y}
