import csv
import json
import os
import signal
import subprocess
import sys
from collections import Counter

import pytest

from busyaces import read_journals
from busyaces.tournament.choices import Rank
from busyaces_client.bots.bot_spec import parse_bot_spec
from busyaces_client.cli.tournament import run_output
from busyaces_client.runner.local_run import LocalRun, RunSettings
from busyaces_client.runner.logs import MAX_LOG_BYTES
from tests.bots.scripts import at_move, eventually, pids_in, running, shell_bot

RUN = ("tournament", "run")
STUCK = ("--bot", "a=sh bot.sh", "--bot", "greedy", "--seeds", "1-8", "--move-timeout", "99")

# Deal 1 has a space. While the file `hold` is there, the game never gets to its end.
SHUTTLER = """import os, sys, time
for n, line in enumerate(sys.stdin):
    if n == 600 and os.path.exists("hold"):
        time.sleep(600)
    print("11-12" if n % 2 else "12-11", flush=True)
"""


def rows(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def files(folder):
    found = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".log"]
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*args, **options):
        command = [sys.executable, "-m", "busyaces_client", *RUN, *args]
        options |= {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
        started.append(subprocess.Popen(command, cwd=tmp_path, **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def test_two_bots_are_compared_and_every_journal_verifies(cli):
    done = cli(*RUN, "--bot", "greedy", "--bot", "random", "--seeds", "1-30", "--out", "out")
    assert done.returncode == 0
    assert all(line.startswith("So far: ") for line in done.stderr.splitlines())
    assert done.stdout.splitlines()[1].split()[:3] == ["1", "greedy", "30"]
    assert done.stdout.endswith("greedy wins clearly more often than random after 30 deals.\n")
    verdicts = rows(cli("verify", "out", "--json"))
    assert len(verdicts) == 60
    assert cli("tournament", "audit", "out").returncode == 0


def test_any_number_of_jobs_gives_the_same_folder(cli, tmp_path):
    script = tmp_path / "my bots" / "José.sh"
    script.parent.mkdir()
    script.write_text(shell_bot(turn='case $l in *" n=9 "*card=?[CD]*) exit 1 ;; esac'))
    args = ("--bot", "random", "--bot", f"mine=sh '{script}'", "--seeds", "1-9,xmas", "--json")
    one, three = (
        cli(*RUN, *args, "--variant", "soft", "--jobs", jobs, "--out", f"été {jobs}")
        for jobs in (1, 3)
    )
    assert rows(one) == rows(three)
    assert {"rank", "player", "played", "wins", "score", "moves"} < set(rows(one)[0])
    assert files(tmp_path / "été 1") == files(tmp_path / "été 3")
    assert one.stderr.count("mine forfeit") == 1
    assert "no clear difference after 10 deals" in one.stderr


@pytest.fixture
def stuck(start, tmp_path):
    """A run in which both workers' bots hang in their third game, each with a child."""
    (tmp_path / "hold").touch()
    hang = "trap '' INT TERM; sleep 600 & echo $! $$ $PPID >>pids; wait"
    turn = at_move(0, f"g=$((g + 1)); [ $g = 3 ] && [ -e hold ] && {{ {hang}; }}")
    (tmp_path / "bot.sh").write_text(shell_bot(turn=turn))
    runner = start(*STUCK, "--out", "out", "--jobs", "2")
    eventually(lambda: len(pids_in(tmp_path / "pids")) == 6)
    return runner


@pytest.mark.parametrize(
    ("send", "number", "status"),
    [
        (os.killpg, signal.SIGINT, 130),
        (os.kill, signal.SIGTERM, 143),
        (os.kill, signal.SIGKILL, -9),
        (os.killpg, signal.SIGKILL, -9),
    ],
    ids=["ctrl-c", "term", "kill", "kill the group"],
)
def test_an_interrupted_run_leaves_no_process(stuck, tmp_path, send, number, status):
    send(stuck.pid, number)
    said = stuck.communicate()[1]  # Workers share its stderr, so they are gone too.
    assert stuck.returncode == status
    assert "Traceback" not in said
    if status > 0:
        assert not running(pids_in(tmp_path / "pids"))
    eventually(lambda: not running(pids_in(tmp_path / "pids")))


def test_a_stopped_run_prints_its_standings_on_what_was_played(start, tmp_path):
    (tmp_path / "bot.sh").write_text(shell_bot(turn=at_move(0, "[ $((g += 1)) = 4 ] && hold")))
    (tmp_path / "hold").write_text("touch held; sleep 600")
    (tmp_path / "hold").chmod(0o755)
    args = ("--bot", "a=PATH=.:$PATH sh bot.sh", *STUCK[2:], "--out", "out", "--jobs", "1")
    runner = start(*args, stdout=subprocess.PIPE)
    eventually((tmp_path / "held").exists)
    runner.send_signal(signal.SIGINT)
    printed, said = runner.communicate()
    assert [line.split()[1:3] for line in printed.splitlines()[1:3]] == [
        ["greedy", "3"],
        ["a", "3"],
    ]
    assert "There is no clear difference after 3 deals." in printed
    assert said.endswith("Stopped. The same command resumes the run.\n")


def test_a_run_prints_its_standings_as_it_goes(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(run_output, "FIRST_WAIT", 0)
    settings = RunSettings("classic", Rank.WINS, 10, None, None, None)
    run = LocalRun(tmp_path, [parse_bot_spec("random")], ["1", "2"], settings, print)
    run_output.RunOutput(run, as_json=False).play(jobs=1)
    assert capsys.readouterr().err.splitlines() == [
        f"So far: random wins 0.0% of {games}." for games in (1, 2)
    ]


def test_a_journal_that_was_saved_again_leaves_the_digest_as_it_was(invoke, tmp_path):
    args = (*RUN, "--bot", "greedy", "--seeds", "1-2", "--out", tmp_path / "out", "--jobs", 1)
    invoke(*args)
    manifest = (tmp_path / "out/manifest.json").read_text()
    journal = tmp_path / "out/journals/greedy/1.aces"
    journal.write_text(journal.read_text(), newline="\r\n")
    assert "Resuming: 2 of 2" in invoke(*args).stderr
    assert (tmp_path / "out/manifest.json").read_text() == manifest


def test_a_class_gets_a_screenful_with_each_failure_once(invoke, tmp_path):
    (tmp_path / "in").mkdir()
    scripts = [shell_bot(turn="echo resign; continue"), "read -r l; exit 3", "exit 4"]
    names = [f"s{number:02}" for number in range(15)]
    for number, name in enumerate(names):
        (tmp_path / f"in/{name}.sh").write_text(scripts[max(0, number % 5 - 2)])
    done = invoke(*RUN, "--bots", "in", "--no-sandbox", "--seeds", "1", "--out", "out")
    assert [done.stderr.count(name) for name in names if name[-1] in "3489"] == [1] * 6
    assert "Games forfeited by s03 (1), s08 (1), s13 (1): crashed: exit status 3" in done.stderr
    assert len((done.stderr + done.stdout).splitlines()) <= 40


def test_a_killed_run_resumes_to_the_same_folder_as_a_whole_one(stuck, cli, tmp_path):
    args = (*RUN, *STUCK, "--json", "--jobs", "1", "--out")
    assert cli(*args, "out").stderr == "Error: another run is using out\n"
    stuck.kill()
    stuck.wait()
    (tmp_path / "hold").unlink()
    assert "not finished" in cli("tournament", "audit", "out").stdout
    torn = tmp_path / "out/journals/a/1.aces"
    torn.write_bytes(torn.read_bytes()[:-20])
    resumed = cli(*args, "out")
    assert "Resuming: " in resumed.stderr
    assert rows(resumed) == rows(cli(*args, "whole"))
    assert files(tmp_path / "out") == files(tmp_path / "whole")


def test_a_finished_run_plays_nothing_again_and_refuses_other_settings(invoke, tmp_path):
    (tmp_path / "bot.sh").write_text(shell_bot())
    args = (*RUN, "--bot", "a=sh bot.sh", "--seeds", "1-3", "--out", "out", "--jobs", "1")
    first, before = invoke(*args), files(tmp_path / "out")
    assert invoke(*args).stdout == first.stdout
    assert (tmp_path / "out/logs/a.times.log").read_text().count("\n") == 1 + 3
    for flag, value, cause in [
        ("--seeds", "2-4", "holds games of --seeds '1': list those too"),
        ("--variant", "soft", "other settings, --variant 'classic'"),
        ("--max-moves", "50", "other settings, --max-moves '10000'"),
        ("--game-timeout", "5", "other settings, no --game-timeout"),
    ]:
        refused = invoke(*args, flag, value)
        assert refused.returncode == 2
        assert cause in refused.stderr
    refused = invoke(*RUN, "--bot", "greedy", *args[4:])
    assert "holds games of --bot 'a=sh bot.sh': repeat that" in refused.stderr
    assert files(tmp_path / "out") == before


def test_a_flood_on_stderr_leaves_a_bounded_log_of_plain_text(invoke, tmp_path):
    flood = at_move(0, "yes 0123456789abcdef | head -c 3060000 >&2; printf 'é\\033[2J\\n' >&2")
    (tmp_path / "bot.sh").write_text(shell_bot("echo hello >&2", flood) + "echo goodbye >&2")
    done = invoke(
        *RUN, "--bot", "a=sh bot.sh", "--seeds", "1-20", "--out", "o", "--jobs", 1, "--json"
    )
    assert rows(done)[0]["moves"] == 20 * 92
    log = (tmp_path / "o/logs/a.log").read_bytes()
    assert len(log) <= MAX_LOG_BYTES
    assert log.splitlines()[1] == b"hello"
    assert log.endswith("é\\x1b[2J\n--- after its last game\ngoodbye\n".encode())


def test_a_silent_bot_times_out_with_a_reason(invoke, tmp_path):
    args = ("--bot", "a=wc", "--seeds", "1", "--out", "out", "--move-timeout", "0.2")
    said = invoke(*RUN, *args).stderr
    assert "a forfeits deal 1: no answer within 0.2 s (does it flush its output?)" in said
    (journal,) = read_journals((tmp_path / "out/journals/a/1.aces").read_text())
    assert (journal.headers["status"], journal.headers["score"]) == ("timeout", "1")
    assert journal.headers["reason"] == "no answer within 0.2 s"


def test_a_bot_that_shuttles_is_named_in_mid_game_and_a_flag_caps_it(start, cli, tmp_path):
    (tmp_path / "bot.py").write_text(SHUTTLER)
    args = ("--bot", f"a={sys.executable} bot.py", "--seeds", "1", "--out")
    (tmp_path / "hold").touch()
    said = start(*args, "slow").stderr.readline()
    assert said.startswith("a is going round in circles in deal 1: 500 moves without a draw")
    assert "--max-moves" in said
    assert not list(tmp_path.rglob("*.aces"))
    done = cli(*RUN, *args, "capped", "--max-moves", "40", "--json")
    assert (rows(done)[0]["moves"], rows(done)[0]["forfeits"]) == (40, 1)
    assert "a forfeits deal 1: reached the limit of 40 moves" in done.stderr
    *_, shown, answered = (tmp_path / "capped/logs/a.log").read_text().splitlines()
    assert (shown[:4], " n=39 " in shown, answered[:2]) == ("> ok", True, "< ")


def test_a_slow_bot_uses_up_its_time_for_the_game_and_the_table_shows_it(invoke, tmp_path):
    (tmp_path / "bot.sh").write_text(shell_bot(turn="sleep 0.05"))
    args = ("--bot", "a=sh bot.sh", "--seeds", "1", "--out", "out", "--game-timeout", "0.3")
    done = invoke(*RUN, *args)
    assert "a forfeits deal 1: used up its 0.3 s for the game" in done.stderr
    player, cost, forfeits, _, _, game, unit, *_ = done.stdout.splitlines()[-1].split()
    assert (player, cost, forfeits) == ("a", "603.0", "1")
    assert float(game) * {"ms": 1, "s": 1000}[unit] >= 300
    assert json.loads((tmp_path / "out/manifest.json").read_text())["game_timeout"] == 0.3


def test_ranking_by_moves_orders_by_cost_and_passes_the_audit(invoke, tmp_path):
    args = ("--bot", "greedy", "--bot", "random", "--seeds", "1-60", "--out", "out", "--json")
    invoke(*RUN, *args)
    done = invoke(*RUN, *args, "--rank", "moves")
    assert "Resuming: 120 of 120" in done.stderr
    costs = Counter()
    with open(tmp_path / "out/results.csv") as table:
        for game in csv.DictReader(table):
            score, moves = int(game["score"]), int(game["moves"])
            costs[game["player"]] += min(moves, 500) if score == 104 else 604 - score
    assert [(row["player"], row["cost"]) for row in rows(done)] == costs.most_common()[::-1]
    (pair,) = json.loads((tmp_path / "out/comparisons.json").read_text())
    assert (pair["better"], pair["measure"], pair["deals"]) == ("greedy", "cost", 60)
    assert pair["cost"]["difference"] == (costs["greedy"] - costs["random"]) / 60
    assert "greedy has a clearly lower cost" in invoke("tournament", "audit", "out").stdout


@pytest.mark.parametrize("command", ["no-such-program", "cd . && no-such-program"])
def test_a_missing_command_scores_nothing(invoke, tmp_path, command):
    args = (*RUN, "--bot", "greedy", "--seeds", "1-4", "--out", "out")
    done = invoke(*args, "--bot", f"zed={command}")
    assert (done.returncode, done.stdout) == (2, "")
    assert "no-such-program" in done.stderr.splitlines()[-1]
    assert not list(tmp_path.rglob("*.aces"))
    assert invoke(*args).returncode == 0


def test_a_bot_that_does_not_start_costs_no_games_of_an_earlier_batch(invoke, tmp_path):
    others = [word for name in "abcd" for word in ("--bot", f"{name}=greedy")]
    broken = ("--bot", "zed=sh -c no-such-program")
    done = invoke(*RUN, *others, *broken, "--seeds", "1", "--out", "out", "--jobs", 1)
    assert (done.returncode, done.stdout) == (2, "")
    assert "bot zed does not start" in done.stderr
    assert sorted(path.parent.name for path in tmp_path.rglob("*.aces")) == list("abcd")


@pytest.mark.parametrize("command", ["tournament run", "solve", "analyse", "seeds"])
@pytest.mark.parametrize(
    "flags", ["--jobs 2 --cluster 127.0.0.1:1", "--cluster 127.0.0.1:1 --jobs 1"]
)
def test_jobs_are_refused_beside_a_cluster(invoke, command, flags):
    done = invoke(*command.split(), *flags.split())
    assert (done.returncode, "leave out --jobs" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("--seeds", "1-99999999999"), "1,000,000 is the most"),
        (("--bot", "GREEDY"), "2 bots are called greedy"),
        (("--move-timeout", "nan"), "is not a number of seconds"),
        (("--until-clear",), "compares two bots, and this run has 1"),
        (("--margin", "3"), "for --until-clear only"),
        (("--bot", "random", "--until-clear", "--margin", "nan"), "from 0.01 to 99, not nan"),
        (("--max-moves", "10001"), "1<=x<=10000"),
        (("--out", "."), "has results.csv in it"),
    ],
)
def test_bad_usage_is_refused_before_any_game(invoke, tmp_path, args, cause):
    (tmp_path / "results.csv").write_text("mine")
    done = invoke(*RUN, "--bot", "greedy", "--seeds", "1", "--out", "out", *args)
    assert done.returncode == 2
    assert cause in done.stderr
    assert files(tmp_path) == {"results.csv": b"mine"}


def test_one_seed_that_was_meant_as_many_gets_a_note(invoke, tmp_path):
    done = invoke("tournament", "run", "--bot", "greedy", "--seeds", "20", "--out", "out")
    assert (done.returncode, "give --seeds 1-20." in done.stderr) == (0, True)
    (journal,) = (tmp_path / "out").rglob("*.aces")
    assert "seed: 20\n" in journal.read_text()
