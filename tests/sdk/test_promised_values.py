"""The promised names give the values that they gave, and those stay plain to use."""

import csv
import hashlib
import io
import json
import pickle

import gymnasium
import msgspec
import pytest

from busyaces import (
    Game,
    Journal,
    JournalError,
    Refusal,
    read_journals,
    verify_journal,
    write_journal,
)
from busyaces_client import Bot, Client, Position
from busyaces_client.gym import BusyAcesEnv
from tests.release.driving import ADMIN, serve
from tests.release.stored import SAMPLES


def assert_same_string(value, text):
    assert isinstance(value, str)
    assert (value, hash(value)) == (text, hash(text))
    assert str(value) == format(value) == f"{value}" == "%s" % value == text  # noqa: UP031
    assert f"{value:>20}" == text.rjust(20)
    assert json.dumps({value: value}) == json.dumps({text: text})
    assert msgspec.json.encode({value: value}) == msgspec.json.encode({text: text})
    assert pickle.loads(pickle.dumps(value)) == text
    out = io.StringIO()
    print(value, file=out)
    csv.writer(out, lineterminator="\n").writerow([value])
    assert out.getvalue() == f"{text}\n" * 2


def short_hash(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def test_the_writers_form_never_changes():
    names = "reason n score status finished sequence deal attempt tournament game player other"
    headers = dict.fromkeys(names.split(), "1") | {"variant": "soft", "seed": "xmas"}
    text = write_journal(Journal(headers, ["DRAW", "3-7x1", "3-7x4"] * 6))
    assert short_hash(text) == "23a7717fcb2c4f64"


@pytest.mark.parametrize(
    ("variant", "actions", "episode"),
    [
        ("classic", "fc931acea21f54eb", "269c1e0994910a68"),
        ("soft", "bd7a219c77b85a53", "5a9460cc4850f0aa"),
    ],
)
def test_a_trained_agent_meets_the_same_environment(variant, actions, episode):
    env = gymnasium.make("busyaces_client.gym:BusyAces-v0", variant=variant)
    _, info = env.reset(seed=1)
    steps = []
    for step in range(60):
        legal = info["action_mask"].nonzero()[0]
        seen, *result, info = env.step(legal[step % len(legal)])
        names = ("tops", "bottoms", "foundations", "waste", "stock")
        told = [info[name] for name in ("status", "score", "illegal")]
        steps.append([[seen[name].tolist() for name in names], result, told])
    assert (short_hash(env.unwrapped.moves), short_hash(steps)) == (actions, episode)


def test_statuses_are_strings():
    assert_same_string(Game(1).status, "playing")
    assert_same_string(Game(1, "soft").variant, "soft")
    assert_same_string(Journal.of(Game(1)).headers["status"], "playing")
    assert_same_string(BusyAcesEnv().reset()[1]["status"], "playing")
    journals = [*read_journals((SAMPLES / "1.0.0/sqlite/export.aces").read_bytes())]
    journals += read_journals((SAMPLES / "1.0.0/run/half/journals/greedy/1.aces").read_bytes())
    seen = set()
    for journal in journals:
        assert_same_string(verify_journal(journal).status, journal.headers["status"])
        seen.add(journal.headers["status"])
    assert seen >= {"playing", "won", "resigned", "timeout"}


@pytest.mark.parametrize(
    ("text", "code", "n", "line"),
    [
        ("seed: 1\nd\nw-f", "illegal-move", 2, 3),
        ("seed: 1\nfrobnicate", "bad-request", 1, 2),
        ("seed: 1\nscore: 9", "mismatch", None, 2),
        ("seed: 1", "not-won", None, None),
        ("seed: 0", "unreadable", None, 1),
        pytest.param("seed: 1\n" + "d u " * 5001, "limit", 10_001, 2, id="long"),
    ],
)
def test_a_verdicts_error(text, code, n, line):
    verdict = verify_journal(read_journals(text)[0], require_win=True)
    assert_same_string(verdict.error.code, code)
    assert (verdict.valid, verdict.error.n, verdict.error.line) == (False, n, line)
    assert isinstance(verdict.error.message, str)


def test_exceptions():
    with pytest.raises(Refusal) as refused:
        Game(1).play("w-f")
    assert_same_string(refused.value.code, "illegal-move")
    assert str(refused.value) == refused.value.message
    assert_same_string(Refusal("from-a-later-release", "why").code, "from-a-later-release")
    with pytest.raises(JournalError) as unreadable:
        read_journals("seed: 1\nseed: 1")
    assert unreadable.value.line == 2
    assert issubclass(Refusal, ValueError)
    assert issubclass(JournalError, ValueError)


async def test_the_client(tmp_path):
    with serve(":memory:", tmp_path) as server:
        async with Client(server.address) as client:
            await client.new(seed=1)
            position = await client.play("d")
            assert isinstance(position, Position)
            assert position in {position}
            assert_same_string(position.status, "playing")
            assert (position.waste, position.tableau[0]) == (("6C",), ("3D",))
            assert (position.legal[:2], position.unseen[:2]) == (("w-11", "d"), ["AC", "AC"])
            assert json.loads(msgspec.json.encode(position))["status"] == "playing"
            assert (await client.hint())[0] in position.legal
            assert (await client.journal()).moves == ["d"]
            assert_same_string((await client.resign()).status, "resigned")
            with pytest.raises(Refusal) as refused:
                await client.play("d")
            assert_same_string(refused.value.code, "game-over")
            await client.login("ada", await client.register("ada"))
            await client.admin(ADMIN)
            await client.request("tournament create cup kind=blind deals=1 entry=anyone")
            game = (await client.next("cup")).game
            assert_same_string((await client.request("tournament close cup"))["status"], "closed")
            ended = await client.resume(game)
            assert_same_string(ended.status, "timeout")
            assert_same_string(ended.reason, "closed")
            assert_same_string((await client.journal(game)).headers["reason"], "closed")
            reply = await client.request("standings cup")
            assert (reply.fields["count"], reply.rows[0]["player"]) == (1, "ada")
    with pytest.raises(ConnectionError):
        async with Client(server.address):
            pass


def test_a_bot_reads_the_released_lines(monkeypatch, capsys):
    ends = []

    class Drawer(Bot):
        def choose(self, position):
            assert_same_string(position.status, "playing")
            return "d"

        def game_over(self, position):
            ends.append(position.status)

    lines = (SAMPLES / "1.0.0/run/finished/heard.txt").read_text()
    # A later server may give a reason that this SDK has never heard of.
    later = lines.splitlines()[-1] + " reason=unheard-of novelty=1\n"
    monkeypatch.setattr("sys.stdin", io.StringIO(lines + later))
    Drawer().run()
    assert capsys.readouterr().out == "d\n" * 6
    assert ends == ["resigned"] * 3
