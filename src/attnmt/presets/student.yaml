# A small, fast model, to be trained with synthesize.teacher. Distilled, it needs no beam search.
model:
  width: 160
  encoder_layers: 1
decode:
  beam: 1
