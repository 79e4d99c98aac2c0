# A tiny model of a synthetic grammar. It needs no network, and its scores say nothing of real text.
corpus:
  source: synthetic
model:
  width: 64
  encoder_layers: 1
  feed_forward: 128
train:
  steps: 400
  batch_tokens: 1000
  validations: 4
register:
  name: attnmt-demo
