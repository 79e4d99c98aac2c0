"""A model whose network copies its source perfectly, so that any change is the text handling's."""

from types import SimpleNamespace

from attnmt.common.pairs import Pair
from attnmt.decoding.batch import Hypothesis
from attnmt.decoding.config import DecodeConfig
from attnmt.inference.loaded import LoadedModel
from attnmt.inference.profile import Profile
from attnmt.inference.protect import Protector
from attnmt.inference.translate import translate
from attnmt.text.config import TokenizeConfig
from attnmt.text.placeholders import protect_pair
from attnmt.text.prepare import learn_tokenizer


class Copier:
    """Writes what training would have taught for a pair with the same text on both sides."""

    def __init__(self, sentences, monkeypatch, rewrite=lambda text: text):
        pairs = [Pair(text, text, "qaa", "qab") for text in sentences]
        tokenizer = learn_tokenizer(pairs, TokenizeConfig())
        answers, protect = {}, Protector.protect

        def protect_and_answer(self, segments, force_terms=False):
            protect(self, segments, force_terms)
            for segment in segments:
                target = rewrite(protect_pair(segment.protected, segment.text)[1])
                answers[id(segment.task)] = Hypothesis(tokenizer.encode_targets([target])[0], 0.0)

        monkeypatch.setattr(Protector, "protect", protect_and_answer)
        searcher = SimpleNamespace(
            config=DecodeConfig(),
            search=lambda tasks, *_: [answers[id(task)] for task in tasks],
            constrained=lambda tasks, *_: [[answers[id(task)]] for task in tasks],
        )
        profile = Profile.learn(pairs, tokenizer.directions)
        self.model = LoadedModel(tokenizer, profile, searcher, attends=False)

    def __call__(self, text, is_html=False):
        return translate(self.model, [text], "qab", format="html" if is_html else "text")[0][0].text
