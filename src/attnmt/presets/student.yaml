# A small, fast model, to be trained with synthesize.teacher. Distilled, it needs no beam search.
tokenize:
  parent: null  # It would give its own network.
model:
  width: 160
  encoder_layers: 1
decode:
  beam: 1
