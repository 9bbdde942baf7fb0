description: YOLOv8 and YOLO11 detectors with one decoded output
open_size: [640, 640]
before:
  - letterbox: {placement: center, fill: [114]}
  - normalize: {divide: 255}
after:
  - decode:
      fields:
        v: {layout: channels_first}
      center: v[0:2]
      size: v[2:4]
      score: v[4:]
  - nms: {score: 0.25, iou: 0.7}
  - map_back
