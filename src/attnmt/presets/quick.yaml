# A real model in a minute or two: one encoder layer, and a few passes over the corpus.
model:
  width: 192
  encoder_layers: 1
  feed_forward: 384
train:
  steps: 1500
  validations: 2
