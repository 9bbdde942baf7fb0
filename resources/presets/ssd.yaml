description: SSD detectors with a background class; set the strides and priors that yours was trained with
open_size: [300, 300]
before:
  - resize: {mode: stretch, filter: bilinear, antialias: false}
  - color: {to: bgr}
  - normalize: {mean: [104, 117, 123]}
after:
  - decode:
      strides: [8, 16, 32]
      priors: [[16, 16, 32, 32], [64, 64, 128, 128], [256, 256, 512, 512]]
      fields:
        box: {channels: 4}
        class: {}
      center: (cell + 0.5) * stride + 0.1 * box[0:2] * prior
      size: prior * exp(0.2 * box[2:4])
      score: class[1:]
  - nms: {score: 0.5, iou: 0.45}
  - map_back
