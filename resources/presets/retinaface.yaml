description: RetinaFace face detectors, with five landmarks
open_size: [640, 640]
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
        class: {channels: 2}
        marks: {channels: 10}
      center: (cell + 0.5) * stride + 0.1 * box[0:2] * prior
      size: prior * exp(0.2 * box[2:4])
      score: class[1]
      keypoints: (cell + 0.5) * stride + 0.1 * points(marks, 2) * prior
  - nms: {score: 0.6, iou: 0.4}
  - map_back
labels: [face]
