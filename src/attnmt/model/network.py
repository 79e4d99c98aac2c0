"""The encoder-decoder: embeddings, encoder, decoder and output layer.

B: sentences, S and T: source and target tokens, N: hypotheses, D: width, V: target vocabulary.
"""

import torch
from torch import Tensor, nn

from attnmt.model.config import ModelConfig
from attnmt.model.decoder import RecurrentDecoder, TransformerDecoder
from attnmt.model.encoder import Encoder
from attnmt.model.layers import SentenceDropout
from attnmt.model.protocol import BeamLayout, DecoderOutput, DecoderState, Memory
from attnmt.text.symbols import PAD


class Network(nn.Module):
    """Training calls `forward` and `logits`; `encode` and `step` make it an `EncoderDecoder`."""

    def __init__(
        self, config: ModelConfig, source_size: int, target_size: int, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.config = config
        self.source_embedding = nn.Embedding(source_size, config.width)
        self.target_embedding = nn.Embedding(target_size, config.width)
        for embedding in (self.source_embedding, self.target_embedding):
            nn.init.normal_(embedding.weight, std=0.5 * config.width**-0.5)
        self.dropout = SentenceDropout(dropout)
        self.encoder = Encoder(config, dropout)
        decoder = RecurrentDecoder if config.decoder == "recurrent" else TransformerDecoder
        self.decoder = decoder(config, dropout)

    def _embed(self, embedding: nn.Embedding, tokens: Tensor) -> Tensor:
        return self.dropout(embedding(tokens) * self.config.width**0.5)

    def encode(self, source: Tensor, padding: Tensor | None = None) -> tuple[Memory, DecoderState]:
        """Sources [B, S] to the decoder's memory and first state.

        `padding` [B, P], all PAD, widens the memory without the encoder having to read it.
        """
        mask = source != PAD
        memory_mask = mask if padding is None else torch.cat([source, padding], dim=1) != PAD
        states = self.encoder(self._embed(self.source_embedding, source), mask, memory_mask)
        summary = self.encoder.summary(states, mask)
        if padding is not None:
            blank = states.new_zeros(*padding.shape, self.config.width)
            states = torch.cat([states, blank], dim=1)
        return self.decoder.start(states, memory_mask, summary)

    def step(
        self, tokens: Tensor, memory: Memory, state: DecoderState, layout: BeamLayout
    ) -> DecoderOutput:
        """Each hypothesis's last token [N] to logits [N, V], the next state and attention."""
        x = self._embed(self.target_embedding, tokens)
        output, state, weights = self.decoder.step(x, memory, state, layout)
        return DecoderOutput(self.logits(output), state, weights)

    def logits(self, output: Tensor) -> Tensor:
        """[..., D] to [..., V], by weights tied to the target embedding (Press and Wolf, 2017)."""
        return nn.functional.linear(output, self.target_embedding.weight)

    def forward(self, source: Tensor, previous: Tensor, teacher_forcing: float = 1.0) -> Tensor:
        """Outputs [B, T, D], given sources [B, S] and the true previous tokens [B, T].

        Each token is replaced by the network's own guess with probability 1 - `teacher_forcing`
        (scheduled sampling).
        """
        memory, state = self.encode(source)
        embedded = self._embed(self.target_embedding, previous)
        if teacher_forcing == 1 and not self.decoder.needs_stepping:
            return self.decoder(embedded, memory, state)
        rows = torch.arange(len(source), device=source.device)
        layout = BeamLayout(rows[:, None], rows)
        outputs: list[Tensor] = []
        for x in embedded.unbind(1):
            if outputs and teacher_forcing < 1:
                guess = self.logits(outputs[-1].detach()).argmax(1)
                forced = torch.rand(len(x), 1, device=x.device) < teacher_forcing
                x = torch.where(forced, x, self._embed(self.target_embedding, guess))
            output, state, _ = self.decoder.step(x, memory, state, layout)
            outputs.append(output)
        return torch.stack(outputs, dim=1)
