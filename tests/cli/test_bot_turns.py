"""What `busyaces bot` sends over the network, and how it plays several deals at once."""

import json
import re
import signal
import sys

import pytest

from busyaces import Game, read_journals
from busyaces.protocol.encode import text_fields
from busyaces_client import Client, Position, built_in
from busyaces_client.sdk.position import from_line
from tests.bots.scripts import at_move, eventually, pids_in, running, shell_bot
from tests.cli.tournament.test_online import (  # noqa: F401
    ask,
    cup_for_ada,
    endings,
    node,
    start_bot,
)
from tests.relay import Relay
from tests.wire import winning_moves

# ruff: noqa: F811

GREEDY = f"""exec {sys.executable} -c '
import busyaces_client
busyaces_client.built_in("greedy").run()'"""
WAIT = "until [ -e go ]; do sleep 0.02; done"


def one_move_then(code, before=":"):
    """A bot that draws until it makes another move. It runs `code` at the position after that."""
    return shell_bot(
        turn=f"""[ -e moved ] && {{ echo "$l" >seen; {code}; }}
        case $l in *" n=0 "*|*legal=d*) echo d; continue;; esac
        {before}; touch moved; l=${{l##*legal=}}; echo "${{l%%,*}}"; continue"""
    )


def cup(node, settings):
    return "--tournament", "cup", *cup_for_ada(node, f"kind=blind {settings}")


def turns_in(requests):
    return [line.partition(" n=")[0].split() for line in requests if " n=" in line]


def journals_in(folder):
    return [read_journals(path.read_text())[0] for path in sorted(folder.rglob("*.aces"))]


def test_a_turn_is_one_request_and_the_bot_sees_each_position(node, start_bot, cli, tmp_path):
    args = cup(node, "deals=1 clock=600")
    with Relay(node.address) as relay:
        bot = start_bot(f"tee -a seen | {GREEDY}", *args, "--connect", relay.address, "--out", "a")
        endings(bot)
    (journal,) = journals_in(tmp_path / "a")
    turns = turns_in(relay.requests)
    assert [move for turn in turns for move in turn] == journal.moves
    assert not any("d" in turn[:-1] for turn in turns)
    assert len(turns) < journal.moves.count("d") + 10 < len(journal.moves)

    ask(node, "tournament close cup")
    game = Game(ask(node, f"journal {journal.headers['game']}")["seed"])
    _, *seen = map(from_line, (tmp_path / "seen").read_text().splitlines())
    for move, position in zip(journal.moves, seen, strict=False):
        assert 0 < position.clock_left <= 600
        own = Position.of(game)
        for name in {*own.__struct_fields__} - {"tournament", "deal", "clock_left"}:
            assert getattr(position, name) == getattr(own, name)
        game.play(move)
    assert len(seen) > len(journal.moves)


def test_no_turn_is_lost_or_played_twice_when_its_reply_is(node, cli, tmp_path):
    long_turns = iter(range(1000))

    def cuts(request):
        return bool(re.match(r"\S+ d n=", request)) and next(long_turns) % 3 == 0

    with Relay(node.address, cuts=cuts) as relay:
        cli("bot", "greedy", "--practice", "--games", 1, "--connect", relay.address, "--out", "a")
    (journal,) = journals_in(tmp_path / "a")
    played = built_in("greedy").play(Game(journal.headers["seed"]))
    assert journal.moves == [move.text for move in played.history]
    assert any(request.startswith("resume") for request in relay.requests)


def test_a_move_is_sent_while_the_bot_thinks_and_its_clock_is_honest(node, start_bot, tmp_path):
    script = one_move_then(f"{WAIT}; exit", before='echo "$l" >before; sleep 0.05')
    with Relay(node.address) as relay:
        args = (*cup(node, "deals=1 clock=600"), "--connect", relay.address)
        bot = start_bot(script, *args)
        eventually(lambda: any(turn != ["d"] for turn in turns_in(relay.requests[:])))
        (tmp_path / "go").touch()
        ((_, n),) = endings(bot)
    before, seen = (text_fields((tmp_path / name).read_text()) for name in ("before", "seen"))
    assert n == int(seen["n"]) == int(before["n"]) + 1
    assert float(seen["clock_left"]) <= float(before["clock_left"]) - 0.049


@pytest.mark.parametrize("end", ["echo resign; continue", "echo 1-1; continue", "exit 3"])
def test_the_moves_before_a_resignation_or_forfeit_count(node, start_bot, tmp_path, end):
    bot = start_bot(one_move_then(end), *cup(node, "deals=1"))
    ((_, n),) = endings(bot)
    assert n == int(text_fields((tmp_path / "seen").read_text())["n"])


def test_the_moves_before_ctrl_c_count(node, start_bot, tmp_path):
    args = cup(node, "deals=1")
    stop = f"kill -INT $(cat referee); {WAIT}"
    bot = start_bot(one_move_then(stop), *args)
    (tmp_path / "referee").write_text(str(bot.pid))
    assert (bot.communicate(), bot.returncode) == (("", ""), 128 + signal.SIGINT)
    seen = text_fields((tmp_path / "seen").read_text())
    assert ask(node, f"login ada {args[-1]}", "next cup")["n"] == seen["n"]


def test_jobs_have_a_process_each_and_go_on_after_a_stop_and_a_crash(node, start_bot, tmp_path):
    args = (*cup(node, "deals=6 clock=600"), "--jobs", "4")
    script = shell_bot(turn=at_move(5, f"echo $$ >>pids; {WAIT}"))
    bot = start_bot(script, *args)
    eventually(lambda: len(set(pids_in(tmp_path / "pids"))) == 4)
    bot.terminate()
    said = "The clock runs on in 4 unfinished deals (1, 2, 3, 4): the same command goes on"
    assert (bot.communicate(), bot.returncode) == (("", f"{said} from there.\n"), 143)
    assert running(pids_in(tmp_path / "pids")) == []
    ask(node, f"login ada {args[5]}", "next cup deal=3", "resign")

    bot = start_bot(script, *args)
    eventually(lambda: len(set(pids_in(tmp_path / "pids"))) == 8)
    node.restart()
    (tmp_path / "go").touch()
    assert sorted(endings(bot)) == [(deal, 92) for deal in (1, 2, 4, 5, 6)]


def test_ctrl_c_again_does_not_cut_the_stop_short(node, start_bot, tmp_path):
    script = shell_bot(turn=at_move(5, f"echo $$ >>pids; {WAIT}"))
    bot = start_bot(script, *cup(node, "deals=4"), "--jobs", "4")
    eventually(lambda: len(pids_in(tmp_path / "pids")) == 4)
    eventually(lambda: bot.send_signal(signal.SIGINT) or bot.poll() is not None)
    left = running(pids_in(tmp_path / "pids"))
    (tmp_path / "go").touch()
    assert (bot.communicate(), left) == (("", ""), [])


def test_a_stop_for_forfeits_names_the_deal_whose_clock_runs_on(node, start_bot):
    turn = f'case $l in *"deal=1 "*) [ -e tried ] && {{ {WAIT}; }}; touch tried;; esac; '
    script = shell_bot(turn=turn + at_move(1, "exit 3"))
    bot = start_bot(script, *cup(node, "deals=9 clock=600"), "--jobs", "2")
    said = bot.communicate()[1]
    assert (bot.returncode, "The clock runs on in 1 unfinished deal (1):" in said) == (1, True)


def test_jobs_deal_no_more_than_the_games_asked_for(node, cli, tmp_path):
    args = cup(node, "deals=9")
    done = cli("bot", "greedy", *args, "--jobs", 2, "--games", 3, "--out", "mine", "--json")
    assert sorted(json.loads(line)["deal"] for line in done.stdout.splitlines()) == [1, 2, 3]
    cli("tournament", "close", "cup")
    cli("tournament", "export", "cup", "--out", "cup")
    mine, exported = journals_in(tmp_path / "mine"), journals_in(tmp_path / "cup")
    greedy = [built_in("greedy").play(Game(one.headers["seed"])) for one in exported]
    assert [one.moves for one in mine] == [[move.text for move in g.history] for g in greedy]


def test_a_deal_that_was_passed_over_is_named_and_fails_no_audit(node, cli):
    ask(node, f"login ada {cup(node, 'deals=3')[-1]}", "next cup deal=3", "next cup", "d")
    closed = ask(node, "tournament close cup")
    cli("tournament", "export", "cup", "--out", "cup")
    hashes = ("--commitment", closed["commitment"], "--record", closed["record"])
    done = cli("tournament", "audit", "cup", *hashes)
    assert (done.returncode, "ada has no game on deal 2," in done.stdout) == (0, True)


@pytest.mark.parametrize("kind", ["practice", "open"])
def test_jobs_play_practice_and_open_tournaments_too(node, start_bot, kind):
    args = ("--tournament", "cup", *cup_for_ada(node, "kind=open seeds=1-5"))
    args = args if kind == "open" else ("--practice", "--games", "5")
    bot = start_bot(shell_bot(), *args, "--jobs", "3")
    assert sorted(endings(bot)) == [(deal, 92) for deal in range(1, 6)]


def test_when_one_job_fails_to_start_the_others_finish_their_games(node, start_bot):
    args = cup(node, "deals=9")
    turn = 'case $l in *"deal=2 "*) touch go; exit 3;; esac; ' + at_move(1, WAIT)
    bot = start_bot(shell_bot(turn=turn), *args, "--jobs", "2")
    out, said = bot.communicate()
    assert (bot.returncode, "exit status 3" in said) == (2, True)
    assert (1, 92) in [(game["deal"], game["n"]) for game in map(json.loads, out.splitlines())]
    assert ask(node, f"login ada {args[5]}", "next cup deal=2")["n"] == "0"


def test_a_close_is_reported_for_every_job(node, start_bot, tmp_path):
    script = shell_bot(turn=at_move(5, f"echo $$ >>pids; {WAIT}"))
    bot = start_bot(script, *cup(node, "deals=9"), "--jobs", "3")
    eventually(lambda: len(pids_in(tmp_path / "pids")) == 3)
    ask(node, "tournament close cup")
    (tmp_path / "go").touch()
    assert sorted(endings(bot)) == [(1, 5), (2, 5), (3, 5)]


def test_two_commands_with_jobs_on_one_account_are_noticed(node, start_bot, tmp_path):
    args = (*cup(node, "deals=2"), "--jobs", "2")
    script = shell_bot(turn=at_move(5, f"echo $$ >>pids; {WAIT}"))
    bots = []
    for count in (2, 4):
        bots.append(start_bot(script, *args))
        eventually(lambda: len(pids_in(tmp_path / "pids")) == count)  # noqa: B023
    (tmp_path / "go").touch()
    said = "".join(bot.communicate()[1] for bot in bots)
    assert "another `busyaces bot` or player on this account has taken over" in said
    assert 2 in [bot.returncode for bot in bots]


async def test_the_sdk_sends_a_turn_whole_or_not_at_all_and_asks_for_a_deal(node):
    token = cup(node, "deals=3")[-1]
    moves = winning_moves()[:9]
    async with Client(node.address) as client:
        await client.new(1)
        with pytest.raises(ValueError, match="nothing was played"):
            await client.play(*moves, "1-f", "1-f", "1-f")
        assert (await client.play(*moves)).n == 9
        assert (await client.journal()).moves == moves
        await client.login("ada", token)
        assert (await client.next("cup", deal=2)).deal == 2
        await client.resign()
        assert await client.next("cup", deal=2) is None
