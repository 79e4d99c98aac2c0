import pytest

from attnmt.common.pairs import Pair
from attnmt.inference.folder_translator import FolderTranslator
from attnmt.inference.results import Translation
from attnmt.model.bundle import Bundle
from attnmt.synthesis import generate
from attnmt.synthesis.generate import Generator


@pytest.fixture(scope="module")
def bundle(tiny_model):
    return Bundle.open(tiny_model)


def test_what_failed_or_is_held_out_is_rejected(bundle, tmp_path, monkeypatch):
    copied = "Esta frase vuelve sin que nadie la haya traducido."
    outputs = {
        "El perro come mucho.": Translation("The dog\teats a lot.", 0),
        "El gato duerme poco.": Translation("The cat sleeps little.", 0),
        "La casa es muy roja.": Translation("the house is VERY red", 0),
        "El coche es grande.": Translation("The car is is is", 0, doubts=("loop",)),
        "La niña canta bien.": Translation("The girl sings well, " * 5, 0),
        copied: Translation(copied, 0),
    }
    translator = FolderTranslator(bundle)
    monkeypatch.setattr(
        translator, "details", lambda texts, *_, **__: [[outputs[x]] for x in texts]
    )
    generator = Generator(
        translator, [Pair("Otra.", "The house is very red.", "es", "en")], tmp_path
    )
    found = generator.translate([Pair(source, "", "es", "en") for source in outputs], 6)
    assert [text for _, text in found if text] == ["The dog eats a lot.", "The cat sleeps little."]
    reasons = ["overlaps_held_out", "cut_short_or_looped", "length_mismatch", "untranslated"]
    assert generator.rejected == dict.fromkeys(reasons, 1)


def test_an_interrupted_run_translates_only_what_is_left(bundle, tmp_path, monkeypatch):
    monkeypatch.setattr(generate, "_CHUNK", 10)
    translator, pairs, asked = FolderTranslator(bundle), bundle.dev()[:30], []
    started = Generator(translator, [], tmp_path).translate(pairs, 30)
    first = [next(started) for _ in range(20)]
    details = translator.details
    monkeypatch.setattr(translator, "details", lambda x, *a, **k: asked.extend(x) or details(x, *a))
    generator = Generator(translator, [], tmp_path)
    assert list(generator.translate(pairs, 30))[:20] == first
    assert asked == [pair.source for pair in pairs[20:]]
    generator.forget()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("exact", [False, True])
def test_an_ensemble_of_one_model_twice_is_that_model(bundle, exact):
    sources = [pair.source for pair in bundle.dev()[:40]]
    alone, twice = (FolderTranslator(bundle, ensemble=x, exact=exact) for x in ([], [bundle]))
    assert twice.details(sources, nbest=2) == alone.details(sources, nbest=2)
