"""A model in memory, with all that translating needs."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from attnmt.decoding.config import DecodeConfig
from attnmt.decoding.devices import choose_engine
from attnmt.decoding.ensemble import EnsembleEngine
from attnmt.decoding.searcher import Searcher
from attnmt.errors import UserError
from attnmt.inference.glossary import Glossary
from attnmt.inference.profile import Profile
from attnmt.inference.punctuation import Punctuation
from attnmt.inference.segment import Segmenter
from attnmt.model.bundle import Bundle
from attnmt.text.tokenizer import Tokenizer


class LoadedModel:
    """Threads may share one."""

    def __init__(
        self,
        tokenizer: Tokenizer,
        profile: Profile,
        searcher: Searcher,
        attends: bool,
        terms: Mapping[str, str] | None = None,
    ) -> None:
        self.tokenizer, self.profile = tokenizer, profile
        self.searcher, self.attends = searcher, attends
        self.punctuation = Punctuation(profile, self._look_up)
        self.segmenters = {
            to: Segmenter(tokenizer.lexicon, profile, self.punctuation, to)
            for to in tokenizer.targets
        }
        self.reliable = {x: frozenset(profile.translations[x][0]) for x in profile.reliable}
        self.names = self._names()
        self.glossary = Glossary(terms, tokenizer.lexicon) if terms else None
        if self.glossary:
            self.glossary.refuse_if_reversed([each.identifier for each in self.segmenters.values()])

    def _names(self) -> dict[int, tuple[str, str]]:
        """The source tokens that are whole names in both languages, and those two names."""
        tokens, lexicon = self.profile.reliable, self.tokenizer.lexicon
        read = self.tokenizer.source.decode([[x] for x in tokens])
        likeliest = [self.profile.translations[x][0][:1] for x in tokens]
        return {
            token: (source, target)
            for token, source, target in zip(
                tokens, read, self.tokenizer.target.decode(likeliest), strict=True
            )
            if source.istitle() and source in lexicon.usual and target in lexicon.proper
        }

    def _look_up(self, word: str) -> str | None:
        """The likeliest translation of a word that is one token, in a model with one target."""
        [tokens] = self.tokenizer.source.encode([word])
        if len(tokens) > 1 or len(self.tokenizer.targets) > 1 or not self.profile.translations:
            return None
        [target] = self.tokenizer.target.decode([self.profile.translations[tokens[0]][0][:1]])
        return target.lower() if target.isalpha() else None

    @classmethod
    def load(
        cls,
        bundle: Bundle,
        device: str,
        terms: Mapping[str, str],
        decoding: DecodeConfig,
        ensemble: Sequence[Bundle] = (),
    ) -> Self:
        """The networks of the `ensemble` join that of `bundle`, whose vocabularies they need."""
        engines = [choose_engine(each, device, decoding.exact) for each in (bundle, *ensemble)]
        searcher = Searcher(EnsembleEngine(engines) if ensemble else engines[0], decoding)
        tokenizer, profile = Tokenizer.load(bundle.folder), Profile.load(bundle)
        return cls(tokenizer, profile, searcher, bundle.model.attends, terms)

    @classmethod
    def reload(cls, bundle: Bundle, *settings: Any) -> Self:
        """Load a copy for a worker process, unless the folder has been overwritten since."""
        model = cls.load(bundle, *settings)
        if Bundle.open(bundle.folder).id != bundle.id:
            raise UserError(f"{bundle.folder} now holds another model")
        return model
