"""Builds the one C module. Without a working compiler, the package does without it."""

import os
import shlex
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_SOURCE = "busyaces/protocol/_position_text.c"
_MODULE = "busyaces/protocol/_position_text.abi3.so"


class CModule(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        server = Path(self.root, "server")
        self._scratch = tempfile.TemporaryDirectory()
        is_editable = version == "editable"
        built = server / _MODULE if is_editable else Path(self._scratch.name, "built.so")
        built.unlink(missing_ok=True)
        if failure := _compile(server / _SOURCE, built):
            self.app.display_warning(f"busyaces will run without its C module: {failure}")
        elif not is_editable:
            platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
            build_data.update(pure_python=False, tag=f"cp311-abi3-{platform}")
            build_data["force_include"][str(built)] = _MODULE

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def _compile(source: Path, built: Path) -> str | None:
    """With the compiler that built Python, or else $CC. Gives the cause of a failure."""
    if not (linker := sysconfig.get_config_var("LDSHARED")):
        return "this Python names no compiler"
    compiler, *flags = shlex.split(f"{linker} {sysconfig.get_config_var('CCSHARED')} -O2")
    command = [*shlex.split(os.environ.get("CC") or compiler), *flags]
    try:
        include = sysconfig.get_path("include")
        subprocess.run([*command, "-I", include, source, "-o", built], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        return str(error)
    return None
