import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from attnmt.inference.folder_translator import make_chunks


@given(st.lists(st.integers(0, 3000), max_size=40), st.integers(1, 8), st.integers(500, 5000))
def test_each_text_is_in_one_chunk(lengths, workers, size):
    chunks = make_chunks(["x" * length for length in lengths], workers, size)
    assert sorted(np.concatenate(chunks)) == list(range(len(lengths)))
