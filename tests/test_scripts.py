"""scripts/venv, with a stand-in for pip, as a real installation takes half a minute."""

import shutil
import subprocess

from tests.wire import ROOT

PIP = """#!/bin/sh
[ "$3" = install ] || exit 0
echo "Looking in indexes: https://index.example/simple"
echo "Collecting click>=8.5 (from busyaces==1.0.0)"
read -r status
exit "$status"
"""


def test_an_installation_shows_progress_as_it_goes_and_a_failed_one_is_tried_again(tmp_path):
    c_source = "server/busyaces/protocol/_move_reply.c"
    for folder in ("scripts", ".venv/bin", "server/busyaces/protocol"):
        (tmp_path / folder).mkdir(parents=True)
    for name in ("scripts/venv", "pyproject.toml", "constraints.txt", c_source):
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / ".venv/bin/python").write_text(PIP)
    (tmp_path / ".venv/bin/python").chmod(0o755)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    for status, last in ((1, "Could not install"), (0, "Installed.")):
        with subprocess.Popen(tmp_path / "scripts/venv", text=True, **pipes) as script:
            assert script.stderr.readline().startswith("Installing into .venv")
            assert script.stderr.readline() == "  fetching click\n"
            out, said = script.communicate(f"{status}\n")
        assert (script.returncode, out, said.startswith(last)) == (2 * status, "", True)
    done = subprocess.run(tmp_path / "scripts/venv", input=b"", capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
