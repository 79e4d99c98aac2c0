"""From lines of text to searches and back: what translating needs and training does not."""
