"""Fills in the light install's metadata from that of the whole, so that the two never differ."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement


class FromWholeProject(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        with (Path(self.root).parent / "pyproject.toml").open("rb") as file:
            whole = tomllib.load(file)["project"]
        by_name = {Requirement(line).name: line for line in whole["dependencies"]}
        metadata["dependencies"] = [by_name[name] for name in self.config["libraries"]]
        metadata["requires-python"] = whole["requires-python"]
        metadata["scripts"] = whole["scripts"]
        # Under another version, so that an installer replaces it with the whole when asked to.
        metadata["version"] = f"{whole['version']}+light"
