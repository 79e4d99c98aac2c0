"""How much the server accepts. docs/serving.md states the same figures."""

MAX_HEAD_BYTES = 100_000  # The request line and the headers.
MAX_BODY_BYTES = 2_000_000  # Room for MAX_CHARACTERS, even with every one of them escaped.
HEAD_SECONDS = 10
BODY_SECONDS = 30
IDLE_SECONDS = 75  # Longer than proxies keep an idle connection, by default.
MAX_CONNECTIONS = 1_000

MAX_CHARACTERS = 100_000
MAX_TEXTS = 10_000
MAX_ALTERNATIVES = 10
MAX_EXPLAINED_CHARACTERS = 2_000  # A heat map grows with the square of the text.

# In each of the batcher's queues.
MAX_QUEUED_REQUESTS = 512
MAX_QUEUED_CHARACTERS = 1_000_000

MAX_UPLOAD_BYTES = 20_000_000
UPLOAD_SECONDS = 120
MAX_FILE_CHARACTERS = 5_000_000  # Of text to translate.
MAX_FILES_UNDER_WAY = 8

MAX_STORED_FILES = 1_000
MAX_STORED_BYTES = 200_000_000
STORED_SECONDS = 600
