# Multi30k, English into German, lower-cased and tokenised as papers use it.
corpus:
  source:
    en: https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/tok/train.lc.norm.tok.en
    de: https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/tok/train.lc.norm.tok.de
  dev:
    en: https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/tok/val.lc.norm.tok.en
    de: https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/tok/val.lc.norm.tok.de
  test:
    en: https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/tok/test_2016_flickr.lc.norm.tok.en
    de: https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/tok/test_2016_flickr.lc.norm.tok.de
  monolingual: null
  columns: [en, de]
  source_lang: en
  target_lang: de
  more_directions: []
  encoding: utf-8
  own_licence: null
synthesize: {teacher: null}
tokenize: {source_vocabulary: 6000, target_vocabulary: 5000, parent: null}
model: {heads: 4}
train: {epochs: 30, batch_tokens: 3000, augment: 0.05}
evaluate: {tokenizer: none}
# Its translations come out short, and this mends that on the dev set.
decode: {length_penalty: 2.5}
