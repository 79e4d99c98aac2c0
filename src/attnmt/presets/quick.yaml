# A real model in a minute or two: one encoder layer, and a few passes over the corpus.
model:
  width: 160
  encoder_layers: 1
  feed_forward: 320
train:
  steps: 1250
  validations: 2
