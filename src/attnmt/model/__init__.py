"""The encoder-decoder network, in plain torch."""
