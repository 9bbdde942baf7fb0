description: Readers of one line of text, with CTC output; the labels are the alphabet
open_size: [320, 48]
before:
  - letterbox: {placement: top_left, fill: [128]}
  - color: {to: bgr}
  - normalize: {mean: [127.5], std: [127.5]}
after:
  - ctc: {blank: 0}
