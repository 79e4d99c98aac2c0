import numpy as np

from attnmt.inference.parts import Tag
from attnmt.inference.placement import Projection


def test_a_pair_around_a_word_and_its_stop_never_holds_the_stop_alone():
    links = np.array([[1, 0, 0], [0.6, 0.4, 0], [0, 0, 1]])
    projection = Projection(
        "Ven ya.", [(0, 3), (4, 6), (6, 7)], "Come now.", [(0, 4), (5, 8), (8, 9)], links
    )
    tags = [Tag(4, "<b>", "open"), Tag(7, "</b>", "close")]
    assert projection.with_tags(tags, str) == "Come <b>now.</b>"


def test_a_word_put_back_before_a_sign_keeps_the_space_that_the_sign_had():
    def placed(target):
        words = [(0, 4), (len(target) - 1, len(target))]
        projection = Projection("Ven 3", [(0, 3), (4, 5)], target, words, np.eye(2))
        return projection.with_tags([Tag(4, "3", "word")], str)

    assert [placed("Come."), placed("come .")] == ["Come 3.", "come 3 ."]
