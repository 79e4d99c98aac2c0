# Each stage runs pipeline/NAME.py. data/fingerprints/NAME.json stands for the code that the script
# imports, so a change to that code reruns the stage. `exec` lets a stage notice a killed DVC.
stages:
  download:
    desc: Copy the corpus and any parent or teacher into data/, and fingerprint each stage's code
    cmd: exec python -m pipeline.download
    # DVC cannot watch these inputs. So this stage always runs, and compares them itself.
    always_changed: true
    params:
    - corpus
    outs:
    - data/fingerprints:
        persist: true
    - data/parent:
        persist: true
    - data/raw:
        persist: true
    - data/teachers:
        persist: true
    - data/vectors.json:
        persist: true

  clean:
    desc: Check the corpus, drop bad pairs, and split the rest so that no sentence is on two sides
    cmd: exec python -m pipeline.clean
    deps:
    - data/fingerprints/clean.json
    - data/raw
    params:
    - corpus
    - clean
    outs:
    - data/clean
    - reports/data
    - reports/skipped.tsv
    metrics:
    - reports/clean.json:
        cache: false

  reverse:
    desc: With corpus.monolingual, train a model from the target language to the source
    cmd: exec env GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0 python -m pipeline.reverse
    deps:
    - data/fingerprints/reverse.json
    - data/clean
    params:
    - reverse
    outs:
    - models/reverse

  synthesize:
    desc: Back-translate corpus.monolingual, and have synthesize.teacher translate the training pairs
    cmd: exec python -m pipeline.synthesize
    deps:
    - data/fingerprints/synthesize.json
    - data/clean
    - data/teachers
    - models/reverse
    params:
    - synthesize
    outs:
    - data/synthetic

  tokenize:
    desc: Learn the vocabularies from the training pairs, and turn text into ids
    cmd: exec python -m pipeline.tokenize
    deps:
    - data/fingerprints/tokenize.json
    - data/clean
    - data/parent
    - data/synthetic
    params:
    - tokenize
    outs:
    - data/tokenized

  train:
    desc: Train the model, resuming from checkpoints/ after an interruption
    # glibc's caches of small blocks keep freed tensors from merging, so the heap would grow all
    # through a training. They must be turned off before Python starts.
    cmd: exec env GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0 python -m pipeline.train
    deps:
    - data/fingerprints/train.json
    - data/tokenized
    - data/vectors.json
    params:
    - model
    - train
    outs:
    - models/trained
    metrics:
    - reports/train.json:
        cache: false
    plots:
    - reports/history.csv:
        cache: false
        x: step
        y: dev_bleu
        title: Dev BLEU

  export:
    desc: Add int8 ONNX graphs and the corpus's profile to the trained model
    cmd: exec python -m pipeline.export
    deps:
    - data/fingerprints/export.json
    - data/clean
    - data/tokenized
    - models/trained
    outs:
    - models/model

  evaluate:
    desc: Score the model on the test set, and draw its curves and heat maps
    cmd: exec python -m pipeline.evaluate
    deps:
    - data/fingerprints/evaluate.json
    - data/clean
    - data/parent
    - models/model
    params:
    - decode
    - evaluate
    outs:
    - reports/evaluation
    metrics:
    - reports/scores.json:
        cache: false
    - reports/signatures.json:
        cache: false

  register:
    desc: Complete the MLflow run, and register the model unless it already is
    cmd: exec python -m pipeline.register
    # DVC cannot see MLflow's store, which may have been deleted or replaced.
    always_changed: true
    deps:
    - models/model
    - reports/clean.json
    - reports/data
    - reports/evaluation
    - reports/scores.json
    - reports/signatures.json
    - reports/train.json
    params:
    - decode
    - register

plots:
- Loss:
    x: step
    y:
      reports/history.csv: [train_loss, dev_loss]
- Accuracy:
    x: step
    y:
      reports/history.csv: [train_accuracy, dev_accuracy]
- reports/data/report.png
- reports/evaluation/attention.png
- reports/evaluation/bleu_by_length.png
- reports/evaluation/curves.png
- reports/evaluation/examples.png
