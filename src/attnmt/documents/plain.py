"""Plain text, line by line."""

from attnmt.documents.job import Job
from attnmt.documents.paragraph import Paragraph, render


def translate_lines(job: Job) -> bytes:
    text = job.text()
    lines = enumerate(text.content.split("\n"), 1)
    paragraphs = [Paragraph([line], f"line {number}") for number, line in lines]
    job.translate(paragraphs, "text")
    return text.encode("\n".join(render(paragraph.translation) for paragraph in paragraphs))
