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
  columns: [en, de]
  source_lang: en
  target_lang: de
train: {epochs: 30, augment: 0.05}
evaluate: {tokenizer: none}
