"""Real programs that behave and misbehave, before the real referee."""

import fcntl
import os
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from busyaces import Game
from busyaces.protocol.encode import text_fields
from busyaces_client.bots.interface import CannotStart
from busyaces_client.bots.local import play_out
from busyaces_client.bots.process import BotProcess
from busyaces_client.bots.process_tree import living_or_lately_ended
from busyaces_client.bots.program import ProgramBot
from busyaces_client.bots.referee import Caps
from busyaces_client.bots.stopwatch import Stopwatch
from busyaces_client.bots.transcript import Transcript
from tests.bots.scripts import EXAMPLES, WRAPPER, at_move, eventually, pids_in, running, shell_bot

DREW_ALL = (92, None)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows it")


@pytest.fixture
def play(tmp_path, monkeypatch):
    """Gives (n, reason) for each seed's game."""
    monkeypatch.chdir(tmp_path)

    def play(bot, seeds=(1,), timeout=30, variant="classic", **caps):
        command = ["sh", "-c", bot] if isinstance(bot, str) else bot
        program = ProgramBot("test", command, timeout, play.log.extend)
        play.games = [Game(seed, variant) for seed in seeds]
        try:
            play.reports = [play_out(game, program, Caps(**caps)) for game in play.games]
        finally:
            program.stop(gently=True)
        return [(game.n, it.reason) for game, it in zip(play.games, play.reports, strict=True)]

    play.log = bytearray()
    return play


def once(code):
    return f"[ -e done ] || {{ touch done; {code}; }}"


@pytest.mark.parametrize("variant", ["classic", "soft"])
@pytest.mark.parametrize(
    "command",
    [("sh", "first.sh"), ("node", "builder.js"), (sys.executable, "gatherer.py")],
    ids=["sh", "js", "python"],
)
def test_the_examples_play_without_a_forfeit(play, command, variant):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    games = play([command[0], str(EXAMPLES / command[1])], range(1, 6), variant=variant)
    assert [reason for _, reason in games] == [None] * 5
    assert min(game.score for game in play.games) > 10


def test_a_bot_sees_positions_and_nothing_else(play, tmp_path, monkeypatch):
    monkeypatch.setenv("BUSYACES_TOKEN", "hush")
    tell = 'echo "$l" >>seen'
    assert play(shell_bot("env >env", tell, tell), ["secretword"]) == [DREW_ALL]
    lines = (tmp_path / "seen").read_text().splitlines()
    position = {
        "variant",
        "n",
        "status",
        "score",
        "stock",
        "waste",
        "foundations",
        "tableau",
        "legal",
    }
    assert lines[0].startswith("ok ")
    assert set(text_fields(lines[0])) == position
    assert set(text_fields(lines[1])) == position | {"move", "card"}
    assert text_fields(lines[-1])["status"] != "playing"
    assert "hush" not in (tmp_path / "env").read_text()


def test_a_bot_stays_alive_between_games_and_may_finish_its_work(play, tmp_path):
    bot = shell_bot("echo $$ >>pids") + "echo goodbye >&2"
    assert play(bot, (1, 2, 3)) == [DREW_ALL] * 3
    assert len(pids_in(tmp_path / "pids")) == 1
    assert play.log == b"goodbye\n"


def test_answers_are_read_as_the_server_reads_them(play):
    turn = at_move(0, r"printf '\n# thinking\n DRAW n=1\r\n'; continue")
    assert play(shell_bot(turn=turn)) == [DREW_ALL]


@pytest.mark.parametrize(
    ("misstep", "reason"),
    [
        ("exit 3", "crashed: exit status 3"),
        ("exit 127", "crashed: exit status 127"),
        ("kill -SEGV $$", "crashed: Segmentation fault"),
        ("kill -9 0", "crashed: it was killed"),
        ("sleep 600 & exit 1", "crashed: exit status 1"),
        ("printf d; exit", "crashed: exit status 0"),
        ("echo u", "illegal answer 'u': a tournament has no undo"),
        ("echo hint", "illegal answer 'hint': it is not a move or resign"),
        ("echo d n=9", "illegal answer 'd n=9': this is move 4"),
        (r"printf '\033[2J\377\n'", r"illegal answer '\x1b[2J"),
        ("echo 0-11", "illegal answer: '0-11' is not a move: columns are numbered 1 to 12"),
        ("echo 3-13", "illegal answer: '3-13' is not a move: columns are numbered 1 to 12"),
        (
            "echo f-3",
            "illegal answer: 'f-3' is not a move: a card never comes back from a foundation",
        ),
        (
            "echo 3-w",
            "illegal answer: '3-w' is not a move: only a draw (d) puts a card on the waste",
        ),
        ("echo 1-1", "illegal move 1-1: "),
        ("cat /dev/zero", "illegal answer: a line longer than 128 KiB"),
    ],
)
def test_a_fault_forfeits_that_game_alone(play, misstep, reason):
    (n, given), second = play(shell_bot("ulimit -c 0", at_move(3, once(misstep))), (1, 2))
    assert (n, play.games[0].status) == (3, "resigned")
    assert given.startswith(reason)
    assert second == DREW_ALL


def test_a_bot_that_circles_forfeits_at_the_move_limit(play):
    game = Game(seed := next(s for s in range(1, 99) if Game(s).score))
    there = next(move for move in game.legal() if move[0].isdigit() and "f" not in move)
    game.play(there)
    back = "-".join(reversed(there.split("-")))
    assert back in game.legal()
    bot = f"while read -r l; do echo {there}; read -r l; echo {back}; done"
    assert play(bot, [seed]) == [(10_000, "reached the limit of 10,000 moves")]


@pytest.mark.parametrize("noise", [":", "yes >&2 &", "yes '' &"])
def test_a_bot_that_hangs_times_out_and_its_children_go(play, tmp_path, noise):
    hang = f"echo $$ >>pids; {noise}\n sleep 600 & echo $! >>pids; trap '' TERM; wait"
    play.log = type("Sink", (), {"extend": len})
    games = play(shell_bot(turn=at_move(3, once(hang))), (1, 2), timeout=0.3)
    assert games == [(3, "no answer within 0.3 s"), DREW_ALL]
    assert play.games[0].status == "timeout"
    pids = pids_in(tmp_path / "pids")
    assert len(pids) == 2
    eventually(lambda: not running(pids))


@linux_only
def test_a_child_that_leaves_the_process_group_goes_too(play, tmp_path):
    start = "(setsid sh -c 'echo $$ >pids; exec sleep 600' &); until [ -s pids ]; do :; done"
    assert play(shell_bot(start)) == [DREW_ALL]
    assert not running(pids_in(tmp_path / "pids"))


@pytest.mark.parametrize(
    "hang", ["true & exec sleep 600", "kill -STOP $$", "kill -9 $PPID; sleep 600"]
)
def test_the_clock_runs_whatever_state_a_bots_processes_are_in(play, hang):
    assert play(shell_bot(turn=hang), timeout=0.2) == [(0, "no answer within 0.2 s")]


def test_a_late_answer_never_reaches_the_next_game(play):
    # It answers as soon as any further line comes, which is as late as can do harm.
    late = at_move(3, once("read -r l; echo resign"))
    assert play(shell_bot(turn=late), (1, 2), timeout=0.3)[1] == DREW_ALL


@pytest.mark.parametrize(
    "end",
    [
        "exit",
        "echo resign",
        "sleep 0.3; echo game over",
        "sleep 0.3; echo resign",
        "{ sleep 0.3; echo game over; } & :",
        "sleep 0.7; echo game over",
        "{ sleep 0.3; echo resign; } & :",
        "said=$(sleep 0.3; echo resign); echo $said",
    ],
)
def test_what_a_bot_does_after_a_game_does_not_cost_it_the_next(play, end):
    assert play(shell_bot(end=end), (1, 2, 3)) == [DREW_ALL] * 3


@linux_only
def test_a_bot_that_is_seen_to_wait_for_input_is_not_watched_any_longer(play, monkeypatch):
    monkeypatch.setattr("busyaces_client.bots.program._SILENCE_SECONDS", 600)
    assert play(shell_bot(end="sleep 0.1"), (1, 2)) == [DREW_ALL] * 2
    assert play.log == b""


@linux_only
def test_a_child_that_began_since_the_last_listing_is_counted():
    before = living_or_lately_ended(os.getpid())
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        new = set(living_or_lately_ended(os.getpid())) - set(before)
    assert [process.pid for process in new] == [child.pid]


def test_a_bot_that_never_reads_cannot_block_the_referee(play):
    for n, reason in play(["yes", "d"], (1, 2)):
        assert n == 92
        assert reason is None or reason.startswith("illegal move d")


def test_a_command_that_cannot_start_is_no_forfeit(play, tmp_path):
    (tmp_path / "bot").write_text("#!/no/such/interpreter\n")
    (tmp_path / "bot").chmod(0o755)
    with pytest.raises(CannotStart, match=r"bot test does not start: \./bot: No such file"):
        play(["./bot"])


def test_a_python_bot_may_be_the_child_of_another_bot(play):
    assert play([sys.executable, "-c", WRAPPER]) == [(2, None)]


@pytest.mark.parametrize("pipeline", ['"$@" | tee copy', 'tee copy | "$@"'])
def test_a_python_bot_may_be_in_a_pipeline(play, tmp_path, pipeline):
    source = """
from busyaces_client import Bot
print("loading")
class Quitter(Bot):
    def choose(self, position):
        return "resign"
Quitter().run()
"""
    assert play(["sh", "-c", pipeline, "sh", sys.executable, "-E", "-c", source]) == [(0, None)]
    assert "answers begin" not in (tmp_path / "copy").read_text()
    assert b"loading" in play.log


def test_a_python_bot_may_print(play):
    source = """
from busyaces_client import Bot
class Chatty(Bot):
    def choose(self, position):
        print("unseen", len(position.unseen))
        return "resign"
    def game_over(self, position):
        print(position.status)
Chatty().run()
"""
    assert play([sys.executable, "-c", source]) == [(0, None)]
    assert play.log == b"unseen 92\nresigned\n"


@pytest.mark.parametrize("buffering", [[], ["-u"]], ids=["buffered", "unbuffered"])
def test_what_a_python_bot_prints_as_it_loads_goes_to_the_log(play, monkeypatch, buffering):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    source = """
import os
print("before the import")
from busyaces_client import Bot
class Chatty(Bot):
    def __init__(self):
        os.system("echo from a child")
        print("3 7", "x" * 100_000, end="")
    def choose(self, position):
        os.write(1, b"from a C library\\n")
        return "resign" if position.n else "d"
Chatty().run()
"""
    assert play([sys.executable, *buffering, "-c", source], (1, 2)) == [(1, None)] * 2
    for said in (b"before the import", b"from a child", b"3 7 xxx", b"from a C library"):
        assert said in play.log


@linux_only
def test_the_work_of_starting_is_not_charged(play):
    busy = "import time\nwhile time.process_time() < 0.6: pass\ninput(); print('resign')"
    assert play([sys.executable, "-S", "-c", busy], timeout=0.3) == [(0, None)]


def test_a_wait_before_the_first_read_is_not_charged(play):
    assert play(shell_bot("sleep 0.9"), timeout=0.3, seconds=0.8) == [DREW_ALL]


def test_a_bot_that_does_not_read_is_not_told_to_flush(play, monkeypatch):
    monkeypatch.setattr("busyaces_client.bots.program.STARTING_SECONDS", 0.1)
    assert play("sleep 600", timeout=0.1) == [
        (0, "no answer within 0.1 s: it did not read its input")
    ]


def test_unread_input_is_known_where_a_pipes_write_end_does_not_tell(play, monkeypatch):
    """macOS answers 0 to FIONREAD on a write end."""
    real = fcntl.ioctl

    def ioctl(fd, request, argument):
        is_write_end = fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_ACCMODE == os.O_WRONLY
        return bytes(4) if is_write_end else real(fd, request, argument)

    monkeypatch.setattr(fcntl, "ioctl", ioctl)
    assert play(shell_bot(end="sleep 0.1; exit"), (1, 2, 3)) == [DREW_ALL] * 3
    with pytest.raises(CannotStart):
        play("exec ./gone")


def test_a_game_can_be_capped_by_moves(play):
    assert play(shell_bot(), (1, 2), moves=7) == [(7, "reached the limit of 7 moves")] * 2
    assert play(shell_bot(turn=at_move(6, "echo resign; continue")), moves=7) == [(6, None)]


@pytest.mark.parametrize("think", ["sleep 0.005", "sleep 600"])
def test_a_game_can_be_capped_by_time_however_short_each_move(play, tmp_path, think):
    turn = f'echo "$l" >>seen; [ -e done ] && [ ! "$slow" ] || {{ slow=1; touch done; {think}; }}'
    (n, reason), second = play(shell_bot(turn=turn), (1, 2), seconds=0.25)
    assert (reason, play.games[0].status) == ("used up its 0.25 s for the game", "timeout")
    assert n < 92
    assert play.reports[0].think_time >= 0.25
    assert second == DREW_ALL
    assert text_fields((tmp_path / "seen").read_text().splitlines()[0])["clock_left"] == "0.25"


def test_a_forfeit_reports_the_last_lines_in_both_directions(play):
    play(shell_bot(turn=at_move(3, once(r"printf '# hm\033\nw-'; exit"))), (1, 2))
    forfeit, clean = (report.last_lines for report in play.reports)
    shown = [f"> {text_fields(line[2:])['n']}" if line[0] == ">" else line for line in forfeit]
    assert shown == ["> 1", "< d", "> 2", "< d", "> 3", r"< # hm\x1b", "< w- (with no line end)"]
    assert clean == ()


@linux_only
def test_bots_that_share_one_core_are_charged_only_for_their_own_work(cli, tmp_path):
    (tmp_path / "bot.py").write_text("""
import sys, time
for line in sys.stdin:
    if "status=playing" in line:
        start = time.process_time()
        while time.process_time() < start + 0.08: pass
        print("resign" if " n=2 " in line else "d", flush=True)
""")
    core = [min(os.sched_getaffinity(0))]
    flags = "--seeds", "1-8", "--jobs", 8, "--move-timeout", 0.14, "--out", "out"
    bot = f"a={sys.executable} -S bot.py"
    done = cli(
        "tournament", "run", "--bot", bot, *flags, preexec_fn=lambda: os.sched_setaffinity(0, core)
    )
    assert done.returncode == 0
    assert "forfeits deal" not in done.stderr


@pytest.fixture
def busy_core():
    """The number of a core on which three rivals spin."""
    core = min(os.sched_getaffinity(0))
    rivals = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(3)]
    for rival in rivals:
        os.sched_setaffinity(rival.pid, [core])
    yield core
    for rival in rivals:
        rival.kill()
        rival.wait()


@linux_only
def test_waiting_for_a_core_is_not_charged(busy_core):
    spin = ["taskset", "-c", str(busy_core), "sh", "-c", "while :; do :; done"]
    process = BotProcess(spin, id, Transcript())
    try:
        assert not process.wait_until(lambda: False, 0.3)
        [bot] = psutil.Process(process.pid).children()
        assert sum(bot.cpu_times()[:2]) > 0.15  # By the wall clock, it would have had 0.075 s.
    finally:
        process.end()


# It thinks for 0.3 s of CPU time in all, and then tells what that really took.
BRIEF_THINKER = """
import hashlib, os, sys, threading, time
way, together, seconds = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
def think():
    start = time.thread_time()
    while time.thread_time() < start + seconds:
        hashlib.md5(bytes(50_000))  # Other threads can run meanwhile.
def thread():
    (thinker := threading.Thread(target=think)).start()
    return thinker.join
def child():
    if not os.fork():
        think()
        os._exit(0)
    return os.wait
input()
before = sum(os.times()[:4])
while (used := sum(os.times()[:4]) - before) < 0.3:
    for wait in [globals()[way]() for _ in range(together)]:
        wait()
print(used, file=sys.stderr, flush=True)
print("resign", flush=True)
input()
"""


@linux_only
@pytest.mark.parametrize("way", ["thread", "child"])
@pytest.mark.parametrize(("together", "seconds"), [("1", "0.015"), ("8", "0.003")])
def test_rivals_do_not_change_what_brief_threads_and_children_are_charged(
    play, busy_core, way, together, seconds
):
    """One at a time, their waits could pass for sleep. Together, their work could go unseen."""
    bot = ["taskset", "-c", str(busy_core), sys.executable, "-S", "-c", BRIEF_THINKER]
    bot += [way, together, seconds]
    assert play(bot) == [(0, None)]
    assert 0.85 < play.reports[0].think_time / float(play.log) < 1.35
    assert play(bot, seconds=0.2) == [(0, "used up its 0.2 s for the game")]


def test_a_stall_of_the_referee_is_not_charged(monkeypatch):
    stopwatch, start = Stopwatch(os.getpid()), time.monotonic()
    for minutes in (1, 2, 3):
        with monkeypatch.context() as patch:
            patch.setattr(time, "monotonic", lambda minutes=minutes: start + 60 * minutes)
            stopwatch.tick()
    assert stopwatch.unread < 0.5
