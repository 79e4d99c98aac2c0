"""SentencePiece vocabularies of subwords, words or characters."""

import io
from collections.abc import Sequence

import regex
import sentencepiece

from attnmt.text.config import Units
from attnmt.text.patterns import Pattern
from attnmt.text.symbols import END, PAD, PLACEHOLDERS, START, TERM, UNKNOWN

_SPACE = "▁"
# SentencePiece reads its own space sign as a space, so a typed one travels under another name.
_TYPED_SPACE_SIGN = "\U0010fffd"
# With word units, punctuation is a word of its own; this sign says on which side it was attached.
_JOINER = "￭"
_WORD_OR_MARK = Pattern(r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]+|\S", regex.V1)
_JOINED = Pattern(f" ?{_JOINER} ?")
_SYMBOL = Pattern(r"\p{Private_Use}")
_MODEL_TYPES = {"subwords": "bpe", "words": "word", "characters": "char"}
_BYTES = 256


class Vocabulary:
    """Text to ids and back. Subwords and characters are lossless; words have an unknown token."""

    def __init__(self, model: bytes, units: Units) -> None:
        self.model, self.units = model, units
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    @classmethod
    def learn(cls, sentences: Sequence[str], size: int, units: Units, tags: str) -> Vocabulary:
        """At most `size` entries, or what the alphabet needs; fewer if the text is too little."""
        symbols = list(PLACEHOLDERS + tags)
        reserved = END + 2 + len(symbols)
        if units == "words":
            sentences = [_separate_marks(sentence) for sentence in sentences]
            symbols = [_SPACE + symbol for symbol in symbols]
        else:
            reserved += _BYTES + len(set().union(*sentences))
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(sentences),
            model_writer=model,
            model_type=_MODEL_TYPES[units],
            vocab_size=max(size, reserved + 1),
            hard_vocab_limit=False,
            character_coverage=1.0,
            byte_fallback=units != "words",
            normalization_rule_name="identity",
            remove_extra_whitespaces=False,
            user_defined_symbols=[*symbols, _SPACE + TERM],
            max_sentence_length=1 << 16,
            pad_id=PAD,
            unk_id=UNKNOWN,
            bos_id=START,
            eos_id=END,
            unk_surface=" <unk>",
            num_threads=1,
            minloglevel=2,
        )
        return cls(model.getvalue(), units)

    def __len__(self) -> int:
        return self._processor.get_piece_size()

    def pieces(self) -> list[str]:
        return self._processor.id_to_piece(list(range(len(self))))

    def ordinary(self) -> list[bool]:
        """For each token, whether it is a piece of text, and not a byte or a symbol."""
        processor = self._processor
        return [
            token > END and not processor.is_byte(token) and not _SYMBOL.search(piece)
            for token, piece in enumerate(self.pieces())
        ]

    def halves(self) -> list[list[tuple[int, int]]]:
        """For each token, the pairs of tokens that spell it. Only subwords have any."""
        pieces, ordinary = self.pieces(), self.ordinary()
        known = {x: token for token, x in enumerate(pieces) if ordinary[token]}
        return [
            [
                (known[piece[:cut]], known[piece[cut:]])
                for cut in range(
                    1, len(piece) if self.units == "subwords" and piece in known else 0
                )
                if piece[:cut] in known and piece[cut:] in known
            ]
            for piece in pieces
        ]

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        texts = [text.replace(_SPACE, _TYPED_SPACE_SIGN) for text in texts]
        if self.units != "words":
            return self._processor.encode(texts, num_threads=1)
        # Looked up one by one, because `encode` would fuse neighbouring unknown words.
        return [
            [self._processor.piece_to_id(_SPACE + word) for word in _separate_marks(text).split()]
            for text in texts
        ]

    def encode_one(self, text: str) -> list[int]:
        """`encode` for one text, without the thread that SentencePiece starts for any list."""
        if self.units == "words":
            return self.encode([text])[0]
        return self._processor.encode(text.replace(_SPACE, _TYPED_SPACE_SIGN))

    def decode(self, rows: Sequence[list[int]]) -> list[str]:
        texts = self._processor.decode(list(rows), num_threads=1) or [""] * len(rows)
        if self.units == "words":
            texts = [_JOINED.sub("", text).strip() for text in texts]
        return [text.replace(_TYPED_SPACE_SIGN, _SPACE) for text in texts]

    def token_ends(self, ids: list[int], text: str | None = None) -> list[int]:
        """Where each token ends in the decoded ids, or in the `text` that they encode."""
        if self.units == "words" and text is not None:
            return [match.end() for match in _WORD_OR_MARK.finditer(text)]
        prefixes = self.decode([ids[: count + 1] for count in range(len(ids))])
        # Half of a character's bytes decode to several replacement signs.
        return [len(p.rstrip("\ufffd")) + p.endswith("\ufffd") for p in prefixes]


def _separate_marks(text: str) -> str:
    """`¿Qué?` becomes `¿￭ Qué ￭?`."""
    words: list[str] = []
    end = -1
    for match in _WORD_OR_MARK.finditer(text):
        word = match[0]
        if match.start() == end and word not in PLACEHOLDERS:
            if word.isalnum() and not words[-1][-1].isalnum() and words[-1] not in PLACEHOLDERS:
                words[-1] += _JOINER
            else:
                word = _JOINER + word
        words.append(word)
        end = match.end()
    return " ".join(words)
