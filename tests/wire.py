"""A bare client for tests. It knows only what protocol.md says, and shares no code with the SDK."""

import asyncio
import json
import re
import time
import urllib.error
import urllib.request
from pathlib import Path

ROOT = Path(__file__).parents[1]
ADMIN = "the-admin-token"
PATIENCE = 30


class Answer(dict):
    """The fields of a line, and for the last line of a reply also what came before it."""

    def __init__(self, line):
        pairs = re.findall(r'(\w+)=("(?:[^"\\]|\\.)*"|\S*)', line)
        super().__init__({k: json.loads(v) if v.startswith('"') else v for k, v in pairs})
        self.line = line
        self.ok = line.split()[0] == "ok"
        self.code = self.get("code")
        self.notes, self.rows = [], []

    @property
    def text(self):
        return "\n".join([*self.notes, *(row.line for row in self.rows), self.line])


class Wire:
    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer
        self.events = []

    @classmethod
    async def open(cls, address, first=b"", **options):
        host, _, port = address.rpartition(":")
        wire = cls(*await asyncio.open_connection(host, int(port), limit=2**24, **options))
        wire.send(first)
        wire.hello = await wire.line()
        return wire

    def send(self, data):
        self.writer.write(data if isinstance(data, bytes) else data.encode() + b"\n")

    async def line(self):
        """The next line, or "" once the server has closed."""
        try:
            async with asyncio.timeout(PATIENCE):
                return (await self.reader.readline()).decode()
        except ConnectionError:
            return ""

    async def answer(self):
        notes, rows = [], []
        while line := (await self.line()).rstrip("\n"):
            if line.startswith("#"):
                notes.append(line)
            elif line.startswith("row"):
                rows.append(Answer(line))
            elif line.startswith("event"):
                self.events.append(Answer(line))
            else:
                answer = Answer(line)
                answer.notes, answer.rows = notes, rows
                return answer
        raise EOFError

    async def ask(self, request):
        self.send(request)
        return await self.answer()

    async def ok(self, request):
        answer = await self.ask(request)
        assert answer.ok, answer.line
        return answer

    async def play(self, moves):
        """Pipelines the moves, and gives the last reply."""
        self.send("\n".join(moves))
        answers = [await self.answer() for _ in moves]
        assert all(answer.ok for answer in answers)
        return answers[-1]

    async def event(self):
        return self.events.pop(0) if self.events else Answer(await self.line())

    def close(self):
        self.writer.transport.abort()


async def until(condition, seconds=PATIENCE):
    """Waits until the function, which may be async, gives something true."""
    deadline = time.monotonic() + seconds
    while True:
        result = condition()
        if result := await result if asyncio.iscoroutine(result) else result:
            return result
        assert time.monotonic() < deadline, "the condition never came true"
        await asyncio.sleep(0.02)


async def http_get(address, path):
    def get():
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://{address}{path}", timeout=PATIENCE) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    return await asyncio.to_thread(get)


async def metric(server, name):
    _, text = await http_get(server.metrics_address, "/metrics")
    return float(re.search(rf"^{re.escape(name)} (\S+)$", text, re.MULTILINE)[1])


async def health(server):
    return (await http_get(server.metrics_address, "/healthz"))[0]


def winning_moves():
    """A win on deal 1 in classic."""
    from busyaces import read_journals

    return read_journals((ROOT / "examples" / "deal-1.aces").read_bytes())[0].moves
