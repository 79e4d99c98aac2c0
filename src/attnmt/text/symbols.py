"""Token ids and characters with a meaning of their own. Saved models depend on all of them."""

PAD, UNKNOWN, START, END = range(4)

# A placeholder stands for text that is copied rather than translated. Placeholders are
# private-use characters, and follow END in both vocabularies.
PLACEHOLDERS = "".join(chr(0xE000 + number) for number in range(8))
FIRST_PLACEHOLDER = END + 1
PLACEHOLDER_IDS = range(FIRST_PLACEHOLDER, FIRST_PLACEHOLDER + len(PLACEHOLDERS))

# In a source, this opens the glossary term that the next placeholder closes.
TERM = "\ue0ff"


# A back-translated source starts with this (Caswell et al., 2019). No other source has a START, so
# a parent's vocabulary needs no new entry.
BACK_TRANSLATED = START


def language_tag(number: int) -> str:
    """The character that asks a model with several target languages for the one so numbered."""
    return chr(0xE100 + number)
