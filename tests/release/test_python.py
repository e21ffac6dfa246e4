"""The promised names keep their signatures, and their values stay plain to use."""

import csv
import io
import json
import pickle
from importlib import import_module

import msgspec
import pytest

from busyaces import Game, Journal, JournalError, Refusal, read_journals, verify_journal
from busyaces_client import Bot, Client, Position
from tests.release import observing
from tests.release.driving import ADMIN, broken, serve
from tests.release.stored import SAMPLES, SURFACE

NAMES = json.loads((SURFACE / "python.json").read_text())


@pytest.fixture(scope="module")
def instances():
    return observing.instances()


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


@pytest.mark.parametrize("path", NAMES)
def test_a_name_keeps_its_members_and_signatures(instances, path):
    module, name = path.split(":")
    module = import_module(module)
    assert name in module.__all__
    for member, was in NAMES[path].items():
        now = observing.described(
            getattr(instances[name], member) if member else getattr(module, name)
        )
        assert now["is"] == was["is"], member
        old, new = was.get("takes", []), now.get("takes", [])
        by_place = [p for p in old if p[1] != "keyword_only"]
        assert new[: len(by_place)] == by_place, member
        assert not [p for p in old if p not in new], member
        needed = [p for p in new if len(p) == 2 and not p[1].startswith("var_")]
        assert not [p for p in needed if p not in old], member


def test_deals_the_writer_and_the_gym_give_what_they_gave():
    assert not broken(json.loads((SURFACE / "behaviour.json").read_text()), observing.behaviour())


def test_statuses_are_strings(instances):
    assert_same_string(Game(1).status, "playing")
    assert_same_string(Game(1, "soft").variant, "soft")
    assert_same_string(Journal.of(Game(1)).headers["status"], "playing")
    assert_same_string(instances["BusyAcesEnv"].reset()[1]["status"], "playing")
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
