description: YOLOv5 detectors cut after their three last convolutions
open_size: [640, 640]
before:
  - letterbox: {placement: center, fill: [114]}
  - normalize: {divide: 255}
after:
  - decode:
      strides: [8, 16, 32]
      priors: [[10, 13, 16, 30, 33, 23], [30, 61, 62, 45, 59, 119], [116, 90, 156, 198, 373, 326]]
      order: by_prior
      fields:
        v: {}
      center: (sigmoid(v[0:2]) * 2 - 0.5 + cell) * stride
      size: square(sigmoid(v[2:4]) * 2) * prior
      score: sigmoid(v[4]) * sigmoid(v[5:])
  - nms: {score: 0.25, iou: 0.45}
  - map_back
