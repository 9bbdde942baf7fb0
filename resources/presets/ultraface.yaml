description: UltraFace face detectors
open_size: [320, 240]
before:
  - resize: {mode: stretch, filter: bilinear, antialias: false}
  - normalize: {mean: [127], std: [128]}
after:
  - decode:
      fields:
        box: {channels: 4}
        class: {channels: 2}
      corners: box * concat(input, input)
      score: class[1]
  - nms: {score: 0.7, iou: 0.3}
  - map_back
labels: [face]
