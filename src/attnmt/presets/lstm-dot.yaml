# LSTMs with Luong's dot-product attention.
model:
  width: 192
  encoder_layers: 1
  attention: dot
  decoder_blocks: 1
  start_from_summary: true
  residual: false
  feed_forward: 0
train: {steps: 1250, validations: 4}
