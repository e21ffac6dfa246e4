"""Builds the one C module. Without a working compiler, the package does without it."""

import os
import re
import shlex
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_SOURCE = "busyaces/protocol/_move_reply.c"
_MODULE = "busyaces/protocol/_move_reply.abi3.so"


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
            build_data.update(pure_python=False, tag=f"cp311-abi3-{_platform_tag()}")
            build_data["force_include"][str(built)] = _MODULE

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def _platform_tag() -> str:
    platform = sysconfig.get_platform()
    # From macOS 11 on, pip accepts only a minor version of 0.
    platform = re.sub(r"^macosx-(?!10\.)(\d+)[.\d]*", r"macosx-\1.0", platform)
    return re.sub(r"[-.]", "_", platform)


def _compile(source: Path, built: Path) -> str | None:
    """Uses $CC, or else the compiler that built Python. Gives the cause of a failure."""
    if not (linker := sysconfig.get_config_var("LDSHARED")):
        return "this Python names no compiler"
    if chosen := os.environ.get("CC"):
        own = sysconfig.get_config_var("CC")  # It can be several words, such as "ccache gcc".
        flags = linker.removeprefix(own) if linker.startswith(own) else linker.partition(" ")[2]
        linker = f"{chosen} {flags}"
    command = shlex.split(f"{linker} {sysconfig.get_config_var('CCSHARED')} -O2")
    try:
        include = sysconfig.get_path("include")
        subprocess.run([*command, "-I", include, source, "-o", built], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        return str(error)
    return None
