# A Transformer: self-attention in the encoder and the decoder.
model:
  encoder: self_attention
  encoder_layers: 3
  decoder: self_attention
  heads: 4
