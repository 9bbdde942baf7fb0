description: YOLOv5 and YOLOv7 detectors with one decoded output
open_size: [640, 640]
before:
  - letterbox: {placement: center, fill: [114]}
  - normalize: {divide: 255}
after:
  - decode:
      fields:
        v: {layout: channels_last}
      center: v[0:2]
      size: v[2:4]
      score: v[4] * v[5:]
  - nms: {score: 0.25, iou: 0.45}
  - map_back
