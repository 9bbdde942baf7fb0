description: YOLOX detectors
open_size: [640, 640]
before:
  - letterbox: {placement: top_left, fill: [114], rounding: down}
  - color: {to: bgr}
after:
  - decode:
      strides: [8, 16, 32]
      fields:
        v: {}
      center: (v[0:2] + cell) * stride
      size: exp(v[2:4]) * stride
      score: v[4] * v[5:]
  - nms: {score: 0.3, iou: 0.45}
  - map_back
