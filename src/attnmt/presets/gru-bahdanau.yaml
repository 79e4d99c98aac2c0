# The tutorial model: GRUs, additive attention and whole words.
tokenize: {units: words}
model:
  width: 192
  cell: gru
  encoder_layers: 1
  attention: additive
  decoder_blocks: 1
  start_from_summary: true
  residual: false
  feed_forward: 0
train: {steps: 1250, validations: 4}
