"""How much the server accepts. docs/serving.md states the same figures."""

MAX_BODY_BYTES = 2_000_000  # Room for MAX_CHARACTERS, even with every one of them escaped.
BODY_SECONDS = 30

MAX_CHARACTERS = 100_000
MAX_TEXTS = 10_000
MAX_ALTERNATIVES = 10
MAX_EXPLAINED_CHARACTERS = 2_000  # A heat map grows with the square of the text.

MAX_QUEUED_REQUESTS = 512
MAX_QUEUED_CHARACTERS = 1_000_000
MAX_CONNECTIONS = 1_000
