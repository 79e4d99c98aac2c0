"""Translation sentence by sentence, by which the page explains any sentence of a long text."""

from collections.abc import Mapping

from attnmt.errors import UserError
from attnmt.inference.decode import decode
from attnmt.inference.parts import AlreadyTranslated, Line, Segment, segments_of
from attnmt.inference.profile import Profile
from attnmt.inference.protect import Protector
from attnmt.inference.restore import join_line, restore
from attnmt.inference.results import Translation
from attnmt.translator import Translator

# A sentence and its translation, or None and a stretch of the text that was only copied.
type Part = tuple[str | None, Translation]


class SentenceTranslator(Translator):
    """Cuts a text as `translate` does, so each sentence is translated as it is in the whole."""

    @property
    def profile(self) -> Profile:
        return self._pool.state.profile

    def parts(self, text: str, to: str) -> list[Part]:
        """The translation of `text`, in parts that join to what `translate` gives."""
        model = self._pool.state
        line, objects = model.segmenters[to].split(text)
        sources = [_as_typed(x, objects) if isinstance(x, Segment) else None for x in line]
        # Each part is a line of its own, since protecting may cut a long sentence in two.
        lines = self._translated([[part] for part in line], to)
        [whole] = join_line([x for each in lines for x in each], objects, model, 1, False)
        parts: list[Part] = []
        done = 0
        for source, own in zip(sources, lines, strict=True):
            if source is None and not isinstance(own[0], AlreadyTranslated):
                continue
            [translation] = join_line(own, objects, model, 1, False)
            start = whole.text.index(translation.text, done)
            parts += [(None, Translation(whole.text[done:start], 0.0)), (source, translation)]
            done = start + len(translation.text)
        parts.append((None, Translation(whole.text[done:], 0.0)))
        return [(source, each) for source, each in parts if source or each.text]

    def sentence_details(self, text: str, to: str, index: int, nbest: int) -> list[Translation]:
        """What `details` gives, for one of the sentences among the `parts` of `text`."""
        model = self._pool.state
        line, objects = model.segmenters[to].split(text)
        sentences = segments_of([line])
        if index >= len(sentences):
            raise UserError(f"there is no sentence {index}: the text has {len(sentences)}, from 0")
        [own] = self._translated([[sentences[index]]], to, nbest, model.attends)
        return join_line(own, objects, model, nbest, model.attends)

    def _translated(
        self, lines: list[Line], to: str, nbest: int = 1, attention: bool = False
    ) -> list[Line]:
        protector = Protector(self._pool.state, to)
        lines = protector.protect_lines(lines)
        with self._pool.guard:
            decode(segments_of(lines), protector, nbest, True)
            restore(segments_of(lines), self._pool.state, to, attention)
        return lines


def _as_typed(segment: Segment, objects: Mapping[int, str]) -> str:
    return segment.markup(0, len(segment.text), segment.tags).translate(objects)
