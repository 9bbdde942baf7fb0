description: YuNet face detectors, with five landmarks
open_size: [320, 320]
before:
  - letterbox: {placement: top_left, fill: [0]}
  - color: {to: bgr}
after:
  - decode:
      strides: [8, 16, 32]
      fields:
        class: {outputs: [cls_8, cls_16, cls_32], layout: channels_last}
        object: {outputs: [obj_8, obj_16, obj_32], layout: channels_last}
        box: {outputs: [bbox_8, bbox_16, bbox_32], layout: channels_last}
        marks: {outputs: [kps_8, kps_16, kps_32], layout: channels_last}
      center: (cell + box[0:2]) * stride
      size: exp(box[2:4]) * stride
      score: class * object
      keypoints: (cell + points(marks, 2)) * stride
  - nms: {score: 0.5, iou: 0.5}
  - map_back
labels: [face]
