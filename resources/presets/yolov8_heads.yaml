description: YOLOv8 detectors cut before their distance bins are decoded
open_size: [640, 640]
before:
  - letterbox: {placement: center, fill: [114]}
  - normalize: {divide: 255}
after:
  - decode:
      strides: [8, 16, 32]
      fields:
        v: {layout: channels_first}
      corners: concat(cell + 0.5 - bins(v[0:32], 16), cell + 0.5 + bins(v[32:64], 16)) * stride
      score: sigmoid(v[64:])
  - nms: {score: 0.25, iou: 0.7}
  - map_back
