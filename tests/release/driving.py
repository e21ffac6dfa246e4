"""The command and a socket, as a user has them, and comparing their answers with recorded ones."""

import json
import math
import os
import re
import socket
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack, chdir
from string import Template

from click.testing import CliRunner

from busyaces_client.cli import main
from tests.spawned import BUSYACES, Spawned

ADMIN = "the-admin-token"
EVENT = "(event)"
# The samples grow older, and a server would otherwise end their games as abandoned.
KEEP_GAMES = ("--abandoned-days", "1000000")
# These take signals, start processes or need a real standard output. The other commands run in
# this process, which is quicker.
OWN_PROCESS = {"bot", "play", "run", "solve"}
_TYPES = {
    "<boolean>": (bool,),
    "<integer>": (int,),
    "<number>": (int, float),
    "<string>": (str,),
    "<array>": (list,),
}


def environment(**extra):
    return {k: v for k, v in os.environ.items() if not k.startswith("BUSYACES_")} | extra


def busyaces(*args, status=0, input="", cwd=".", **env):
    """Run the command to its end. With `status=None`, any exit status will do."""
    args = list(map(str, args))
    if OWN_PROCESS.isdisjoint(args[:2]):
        with chdir(cwd):
            ran = CliRunner().invoke(
                main, args, input, env, catch_exceptions=False, prog_name="busyaces"
            )
        done = subprocess.CompletedProcess(args, ran.exit_code, ran.stdout, ran.stderr)
    else:
        options = {"cwd": cwd, "env": environment(**env), "capture_output": True, "text": True}
        done = subprocess.run([*BUSYACES, *args], input=input, timeout=100, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done


def serve(store, folder, *flags):
    flags = ("--admin-token", ADMIN, *KEEP_GAMES, *flags)
    return Spawned(store, folder / "server.log", *flags, env=environment())


def until(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


def masked(value, names):
    """With the values of the named fields replaced by their types."""
    if isinstance(value, list):
        return [masked(item, names) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: next(mask for mask, types in _TYPES.items() if type(item) in types)
        if name in names and item is not None
        else masked(item, names)
        for name, item in value.items()
    }


def broken(was, now, where=""):
    """How `now` departs from a recorded value. Only an object's further fields are allowed."""
    if isinstance(was, dict) and isinstance(now, dict):
        gone = [f"{where}/{name} is gone" for name in was if name not in now]
        return gone + [f for k in was if k in now for f in broken(was[k], now[k], f"{where}/{k}")]
    if isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        return [f for i in range(len(was)) for f in broken(was[i], now[i], f"{where}/{i}")]
    if isinstance(was, str) and was in _TYPES:
        fits = type(now) in _TYPES[was]
    elif type(was) is float:
        fits = type(now) in (int, float) and math.isclose(was, now)
    else:
        fits = type(was) is type(now) and was == now
    return [] if fits else [f"{where} was {was!r}, and is {now!r}"]


def text_fields(line):
    pairs = re.findall(r'(\w+)=("(?:[^"\\]|\\.)*"|\S*)', line)
    fields = {name: json.loads(text) if text[:1] == '"' else text for name, text in pairs}
    return {"type": line.split()[0], **fields}


class Link:
    def __init__(self, address):
        host, _, port = address.rpartition(":")
        self._socket = socket.create_connection((host, int(port)), timeout=30)
        self._lines = self._socket.makefile(encoding="utf-8")
        self._events = []
        self.hello = self._read()
        self.ok("set format=json")

    def _read(self):
        line = self._lines.readline()
        if not line:
            raise ConnectionError("the server closed the connection")
        return json.loads(line) if line.startswith("{") else text_fields(line)

    def ask(self, request):
        """The reply's notes and rows, and last its result."""
        self._socket.sendall(request.encode() + b"\n")
        reply = []
        while not reply or reply[-1]["type"] not in ("ok", "err"):
            line = self._read()
            (self._events if line["type"] == "event" else reply).append(line)
        return reply

    def ok(self, request):
        result = self.ask(request)[-1]
        assert result["type"] == "ok", (request, result)
        return result

    def event(self):
        return self._events.pop(0) if self._events else self._read()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._lines.close()
        self._socket.close()


class Conversation(ExitStack):
    """Named connections. In a request, `$ada_game` is the latest `game` that `ada` was told."""

    def __init__(self, address):
        super().__init__()
        self.links = defaultdict(lambda: self.enter_context(Link(address)))
        self._told = {"admin": ADMIN, "too_long": "x" * (1 << 18)}

    def say(self, who, request):
        if request == EVENT:
            return [self.links[who].event()]
        reply = self.links[who].ask(Template(request).substitute(self._told))
        self._told |= {f"{who}_{name}": value for name, value in reply[-1].items()}
        return [line for line in reply if line["type"] != "note"]


def play_transcript(path, address):
    steps = re.findall(r"^(\w+)> (.*)\n((?:  .*\n)+)", path.read_text(), re.MULTILINE)
    assert steps
    with Conversation(address) as conversation:
        for who, request, lines in steps:
            was = [json.loads(line) for line in lines.splitlines()]
            now = conversation.say(who, request)
            assert not (faults := broken(was, now)), f"{who}> {request}: {faults} in {now}"
