"""From lines of text to translations. Start reading at `translate` in translate.py."""
