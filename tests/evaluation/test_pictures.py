import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.image import imread

from attnmt.errors import UserError
from attnmt.evaluation.canvas import MAIN, families_for
from attnmt.evaluation.charts import draw_curves
from attnmt.evaluation.heatmap import MAX_WORDS, draw_attention
from attnmt.evaluation.markdown import markdown_table
from attnmt.inference.results import Attention


def attention(source, target="a b"):
    source, target = source.split(), target.split()
    return Attention(source, target, np.eye(len(target), len(source)))


def test_dollar_signs_are_not_read_as_a_formula(tmp_path):
    draw_attention([(r"$\broken{$", attention(r"$\frac$ 5$-$6"))], tmp_path / "map.png")
    assert imread(tmp_path / "map.png").std() > 0


def test_wide_pictures_fit_a_page_of_dvcs_plots(tmp_path):
    long = attention(" ".join(["Donaudampfschiff"] * 12), "a b c")
    draw_attention([("", long)] * 3, tmp_path / "map.png", per_row=2, fit_page=True)
    history = pd.DataFrame({"step": [1], "dev_loss": 1, "dev_accuracy": 1, "dev_bleu": 1})
    draw_curves(history, tmp_path / "curves.png")
    assert all(1000 < imread(path).shape[1] <= 1220 for path in tmp_path.glob("*.png"))


def test_cyrillic_needs_no_font(capsys):
    assert families_for(["Привет, мир"]) == [MAIN]
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("words", [("猫", "狗"), ("물", "불")])
def test_chinese_and_korean_are_drawn_and_not_boxes(tmp_path, capsys, words):
    if len(families_for(words)) == 1:
        pytest.skip("no font for Chinese and Korean is installed")
    for word in words:
        draw_attention([("", attention(word))], tmp_path / f"{word}.png")
    assert not np.array_equal(*(imread(tmp_path / f"{word}.png") for word in words))
    assert capsys.readouterr().err == ""


def test_a_missing_font_is_named_once(tmp_path, capsys, monkeypatch, recwarn):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    draw_attention([("", attention("我 喜欢 猫"))], tmp_path / "map.png")
    assert capsys.readouterr().err.count("fonts-noto-cjk") == 1
    assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]
    assert (tmp_path / "map.png").exists()


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("", "map.png", "no attention"),
        ("w " * (MAX_WORDS + 1), "map.png", "at most"),
        ("w", "map.txt", "must end in"),
    ],
    ids=["empty", "too long", "not a picture"],
)
def test_what_cannot_be_drawn_is_refused(tmp_path, source, name, message):
    with pytest.raises(UserError, match=message):
        draw_attention([("", attention(source))], tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_markup_in_a_table_stays_text():
    table = pd.DataFrame({"text": ["a|b <i>*c*\n[d](e)"], "pairs": [1200], "BLEU": [51.14]})
    last = markdown_table(table).splitlines()[-1]
    assert last == r"| a\|b \<i\>\*c\* \[d\](e) | 1,200 | 51.1 |"
