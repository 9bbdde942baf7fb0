description: The sample detector
before:
  - letterbox: {placement: top_left, fill: [114], antialias: true}
  - normalize: {divide: 255}
after:
  - decode:
      strides: [8]
      fields:
        box: {outputs: [box]}
        class: {outputs: [logits]}
      center: (cell + 0.5 + box[0:2]) * stride
      size: exp(box[2:4]) * 3 * stride
      score: sigmoid(class)
  - nms: {score: 0.5, iou: 0.45, per_class: false}
  - map_back
