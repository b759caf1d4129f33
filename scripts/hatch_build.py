"""Puts the console in the wheel."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ConsoleHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install serves the checkout's bundle, which `make console` keeps up to date.
        if version == "editable":
            return
        script = runpy.run_path(str(Path(self.root, "scripts/build-console")))
        # Git ignores the bundle, so a stale one that cannot be rebuilt stays out.
        if script["build"]():
            build_data["artifacts"].append(f"/{script['BUNDLE'].relative_to(script['ROOT']).as_posix()}/")
