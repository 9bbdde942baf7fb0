description: Segmenters that give the probability of one class, from 0 to 1
open_size: [256, 256]
before:
  - resize: {mode: stretch, filter: bilinear, antialias: false}
  - normalize: {divide: 255}
after:
  - mask: {threshold: 0.5}
labels: [background, person]
