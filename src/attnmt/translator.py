"""The public translator, which the commands and the server use too."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attnmt import paths
from attnmt.inference.folder_translator import FolderTranslator
from attnmt.model.bundle import Bundle
from attnmt.project.references import locate


class Translator(FolderTranslator):
    """A loaded model. Threads may share one.

    `model` is a folder, `@champion`, a version or a `models:/` URI. `glossary` is a file or a
    mapping of source terms to target terms. `decoding` overrides the keys of `decode` in
    params.yaml, such as `beam=1`.
    """

    def __init__(
        self,
        model: str | int | Path = paths.MODEL,
        *,
        device: str = "auto",
        glossary: str | Path | Mapping[str, str] | None = None,
        **decoding: Any,
    ) -> None:
        bundle = Bundle.open(locate(model))
        if isinstance(glossary, str | Path):
            from attnmt.corpus.glossary import read_glossary

            glossary = read_glossary(Path(glossary), bundle.directions)
        super().__init__(bundle, device=device, glossary=glossary, **decoding)
