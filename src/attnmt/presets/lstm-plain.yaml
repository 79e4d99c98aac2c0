# An LSTM encoder-decoder without attention, from English into Spanish.
corpus: {source_lang: en, target_lang: es}
model:
  width: 256
  encoder: one_way
  encoder_layers: 1
  attention: none
  decoder_blocks: 1
  start_from_summary: true
  residual: false
  feed_forward: 0
train: {steps: 1250, validations: 4}
