# A tiny model of a synthetic grammar. It needs no network, and its scores say nothing of real text.
corpus:
  source: synthetic
  dev: null
  test: null
  monolingual: null
  columns: [en, es]
  source_lang: es
  target_lang: en
  more_directions: []
  encoding: utf-8
  own_licence: null
synthesize:
  teacher: null
tokenize:
  parent: null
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
