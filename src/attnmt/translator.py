"""The public translator, which the commands and the server use too."""

from collections.abc import Mapping, Sequence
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

    def translate_file(
        self,
        path: str | Path,
        output: str | Path | None = None,
        to: str | None = None,
        *,
        encoding: str = "utf-8",
        format: str | None = None,
    ) -> bytes:
        """The file translated in its own format, which is also written to `output` if given.

        `encoding` is for a text file that declares none. `format`, such as "srt", overrides the
        one that the file's suffix tells.
        """
        from attnmt.documents import files, translate_document

        path = Path(path)
        format = format or files.format_of(path)
        files.refuse_overwriting([path], [Path(output)] if output else [])
        data = translate_document(
            files.read(path),
            str(path),
            lambda texts, format: self.translate(texts, to, format),
            self.directions(to),
            encoding,
            format,
        )
        if output:
            with files.writing(Path(output)) as stream:
                stream.write(data)
        return data

    def translate_files(
        self,
        paths: str | Path | Sequence[str | Path],
        output: str | Path,
        to: str | None = None,
        *,
        encoding: str = "utf-8",
    ) -> list[Path]:
        """Translate files, and the documents in folders, into the folder `output`.

        Returns the files that it wrote. It stops at the first that is malformed.
        """
        from attnmt.documents.files import plan_outputs

        paths = [paths] if isinstance(paths, str | Path) else paths
        outputs = plan_outputs(list(map(Path, paths)), Path(output)).outputs
        for path, destination in outputs.items():
            self.translate_file(path, destination, to, encoding=encoding)
        return list(outputs.values())
