# Last preset: default
#
# Every setting of the pipeline. Edit this file and run `dvc repro`, or use `attnmt run -S`.

corpus:
  # A URL, a file, a folder, {en: FILE, es: FILE} for parallel files, `synthetic`, or a list of those.
  # An entry may have a role and a weight: {path: FILE, role: general or dictionary, weight: 0.5}.
  source: https://storage.googleapis.com/download.tensorflow.org/data/spa-eng.zip
  dev: null                 # your own dev set, in the same forms; null splits one off
  test: null                # your own test set; several are each {name: NAME, path: FILE}
  monolingual: null         # text in the target language, to back-translate
  columns: [en, es]         # the language of each column
  source_lang: es           # translate from
  target_lang: en           # translate to
  more_directions: []       # further [from, to] pairs for the same model
  encoding: utf-8
  check_languages: true     # refuse a file whose text contradicts its languages
  unescape: true            # in an escaped file, read &apos; and the like as characters
  own_licence: null         # the terms of your own data, for the model card
  synthetic_pairs: 12000    # the size of the `synthetic` source

clean:
  max_characters: 600       # longer pairs are split into sentences, or else dropped
  max_length_ratio: 3.0     # pairs whose sides differ more in length are dropped
  drop_untranslated: true   # with false, such pairs are only counted
  drop_wrong_language: true
  drop_number_mismatch: false
  held_out_share: 0.05      # the share of a small corpus that goes to dev and test
  dev_pairs: 2000           # about the most that dev gets
  test_pairs: 4000          # about the most that test gets
  max_train_pairs: null     # train on a random sample of this size
  max_monolingual: null     # back-translate a random sample of this size; null suits the corpus
  seed: 1

# The model that back-translates corpus.monolingual.
reverse:
  model: null               # a folder or a version; null trains one, with the keys below
  width: null               # null suits the corpus, here and for steps
  steps: null
  seed: 1
  device: auto

synthesize:
  teacher: null             # a model to distil, or a list of them as an ensemble
  device: auto              # where to translate; auto is the CPU

tokenize:
  units: subwords           # subwords, words or characters
  source_vocabulary: null   # null suits the corpus
  target_vocabulary: null
  seed: 1
  parent: null              # a model to start from: a folder, a version or @champion
  replay: 0.5               # in fine-tuning, the share of the parent's own pairs; with 0 it forgets

model:
  width: null               # null suits the corpus and the device
  cell: lstm                # rnn, gru or lstm
  encoder: bidirectional    # one_way, bidirectional, convolutional or self_attention
  encoder_layers: 2
  encoder_blocks: 0         # of self-attention and feed-forward, on top of those layers
  decoder: recurrent        # recurrent, light_recurrent or self_attention
  attention: multi_head     # none, summary, additive, dot, general or multi_head
  decoder_blocks: 2         # of attention and feed-forward
  heads: null               # for multi_head and self-attention; null suits the width
  input_feeding: false      # feed each step's attention result into the next step
  start_from_summary: false # the encoder's summary is the decoder's first state
  residual: true            # residual connections and layer norms
  feed_forward: null        # each block's feed-forward width; 0 for none, null to suit

train:
  steps: null               # the budget, in steps or epochs; with both null it suits the corpus
  epochs: null
  batch_tokens: null        # null suits the corpus, here and in the other numbers that are null
  optimizer: muon           # muon, adam or sgd
  learning_rate: null
  embedding_rate: null      # a factor on the embeddings' learning rate
  weight_decay: null
  dropout: null
  word_dropout: null        # the share of input tokens that are hidden
  subword_dropout: null     # the share of tokens that are split in two
  label_smoothing: 0.1
  teacher_forcing: 1.0      # how often the decoder is fed the reference, not its own guess
  augment: 0.25             # the share of pairs shown noisy, renamed or joined
  source_vectors: null      # a word2vec text file to start the embeddings from
  target_vectors: null
  freeze_vectors: false
  validations: 8            # how many times dev BLEU and chrF are measured
  averaging: null           # weights are averaged over this share of the steps; 0 for none
  patience: null            # stop after so many validations without a gain; 0 never stops
  seed: 1
  device: auto              # auto, cpu, cuda, or mps for Apple's GPU, which auto never takes
  precision: auto           # auto, float32, bfloat16 or float16
  devices: 1                # processes on each machine
  nodes: 1                  # machines

decode:
  beam: 5                   # 1 is greedy
  length_penalty: 1.0
  temperature: null         # a number samples instead of searching
  seed: 1                   # for sampling
  exact: false              # true is plain float32 search, with no shortcuts

evaluate:
  tokenizer: null           # for BLEU: 13a, intl, zh, char or none; null fits the language
  resamples: 1000           # for the confidence intervals
  examples: 10              # best and worst translations to list
  heat_maps: 3

register:
  name: null                # null gives a name such as attnmt-es-en
  auto_promote: false       # apply the gate of `attnmt promote` to each new version
  min_sentences: 100        # the gate refuses to judge on fewer held-out sentences

# Read by `attnmt study`, and by no stage.
studies:
  sizes: [30000, 60000, 90000, null]  # training pairs; null is all of them
  attention: [none, dot, additive, transformer]
  sentences:                # translated by every model of a study
  - hace mucho frio aqui
  - Ya no hay comida
  - Mi casa es de color azul
  - Solo sé que no sé nada
  - Mañana no trabajo
