"""`python -m tests.release.make` writes the samples of the release that this Python imports."""

import inspect
import json
import re
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import chdir, closing
from pathlib import Path

from busyaces import read_journals
from tests.postgres import Postgres, program
from tests.release import stored, surface
from tests.release.driving import ADMIN, Conversation, busyaces, environment, masked, serve, until
from tests.spawned import BUSYACES

RELEASE = busyaces("--version").stdout.split()[-1]
OUT = stored.SAMPLES / RELEASE
EXAMPLES = Path(__file__).parents[2] / "examples"
WIN = read_journals((EXAMPLES / "deal-1.aces").read_bytes())[0].moves
PLAYERS = ("ada", "bob", "cy", "dee")
RUNNING = ("timed", "tries", "open", "league")
CLOSED = (*stored.CLOSED, "league-done", "short-done")
ROSTER = "Name,Email\nÉva Ng,eva@example.org\nTom Bell,tom@example.org\n"

# After a `|` come the fields whose values are left to chance.
PLAY_ON = """\
ada> standings timed
w> resume {game} key=wrong
w> resume {game} key={key}
w> u
w> d
ada> resume
ada> d
w> best 1
w> new 7 | game key
w> register ada
w> register eve | token
w> login troll {troll}
cy> next timed
cy> d
dee> next timed | game
cy> next league
cy> d
bob> next tries
bob> d
cy> next tries
ada> next timed-done
ada> submit open seed=11 moves=d,d,d
boss> admin $admin
boss> bans
boss> tournament activity league-done ada
boss> tournament close timed | closed digest record
boss> tournament close tries | closed digest record
boss> tournament close open | closed digest record
w> standings timed
w> standings tries
w> standings open
w> tournament games tries | game finished
"""


def fill(store, folder):
    """Play on a new store, and kill its server right after the last moves."""
    games = {}

    def play(who, *requests):
        return [talk.links[who].ok(request) for request in requests][-1]

    def casual(name, who, deal, *moves):
        dealt = play(who, f"new {deal}")
        games[name] = {"game": dealt["game"], "key": dealt["key"]}
        play(who, *moves)

    def organise(name, *requests):
        play("boss", *(f"tournament {line}".replace("NAME", name) for line in requests))

    def create(name, settings):
        organise(name, f"create NAME {settings}", *(f"invite NAME {p}" for p in PLAYERS))

    def begin(name):
        """One deal each: ada's is the expert's, bob resigns, and cy's stays unfinished."""
        login = ("--name", "ada", "--token", tokens["ada"], "--connect", server.address)
        busyaces("bot", "expert", "--tournament", name, "--games", 1, *login)
        play("bob", f"next {name}", "d", "resign")
        play("cy", f"next {name}", "d", "d")

    def hold_league(name):
        create(name, "kind=blind deals=3 rounds=2 every=86400 clock=3600")
        organise(name, 'set NAME deals=2 reason="=a typo; \\"two\\", née 3"')
        begin(name)
        organise(name, "close NAME round=1", "set NAME clock=86400")
        organise(name, "set NAME closes=2999-01-31T18:00:00Z")
        begin(name)
        organise(name, "retry NAME bob reason=outage", "remove NAME dee", "invite NAME dee")
        play("bob", f"next {name}", "d", "d", "resign")

    def hold_open(name, seed, best):
        create(name, f"kind=open seeds={seed}-{seed + 1},yule entry=anyone")
        for who, moves in (("ada", "d,d"), ("bob", best), ("ada", best)):
            play(who, f"submit {name} seed={seed} moves={moves}")
        play("cy", f"submit {name} seed={seed + 1} moves=d")

    with serve(store, Path()) as server:
        with Conversation(server.address) as talk:
            tokens = {p: play(p, f"register {p}")["token"] for p in (*PLAYERS, "troll")}
            casual("won", "ada", "1", "hint", *WIN)
            casual("resigned", "guest", "xmas soft", "d", "u", "resign")
            casual("hidden", "bob", "11", "d")
            casual("playing", "guest", "1", "d", "w-11")
            play("boss", f"admin {ADMIN}", 'ban troll reason="floods the server"')
            play("boss", "ban 203.0.113.0/24 until=2999-01-31T18:00:00Z")
            for end in ("-done", ""):
                create(f"timed{end}", "kind=blind deals=2 clock=86400 closes=2999-01-31T18:00:00Z")
                begin(f"timed{end}")
                create(tries := f"tries{end}", "kind=blind deals=2 attempts=3 variant=soft")
                begin(tries)
                play("bob", f"next {tries}", "d", f"enter {tries}", f"next {tries}", "d")
                organise(tries, "remove NAME cy")
                hold_league(league := f"league{end}")
                organise(league, "extend NAME cy closes=2999-02-28T18:00:00Z")
            hold_open("open-done", 1, ",".join(WIN))
            hold_open("open", 11, "d")
            create("short-done", "kind=blind deals=1 pool=tight rank=moves")
            begin("short-done")
            for name in CLOSED:
                organise(name, "close NAME")
            organise("league-done", "remove NAME cy reason=copied")
        # A clean stop empties the -wal, which keeps the sample small.
        server.process.terminate()
        server.process.wait()
        server.start()
        with Conversation(server.address) as talk:
            for player in PLAYERS:
                play(player, f"login {player} {tokens[player]}")
            play("guest", "resume {game} key={key}".format(**games["playing"]), "d", "d", "u")
            casual("fresh", "ada", "5 soft", "d", "d")
            play("cy", "next timed", "d", "next league", "d")
            play("bob", "next tries", "d", "d")
            server.kill()
    folder.mkdir()
    (folder / "facts.json").write_text(json.dumps({"tokens": tokens, "games": games}, indent=2))


def questions(kind):
    """Requests that read all of a sample, and then go on playing in it."""
    tokens, games = stored.facts(kind, RELEASE).values()
    yield from (f"{player}> login {player} {tokens[player]}" for player in PLAYERS)
    yield from ("w> games", "w> games player=ada", "w> games status=playing", "w> tournaments")
    yield from (f"w> journal {game['game']}" for game in games.values())
    for name in (*CLOSED, *RUNNING):
        for verb in ("tournament show", "standings", "tournament rulings", "tournament games"):
            yield f"{'w' if name in CLOSED else 'bob'}> {verb} {name}"
    for name in ("league round=1", "league-done round=1", "league-done round=2"):
        yield from (f"w> tournament show {name}", f"w> standings {name}")
    yield from PLAY_ON.format(**games["playing"], **tokens).splitlines()


def describe(kind, store):
    """Write what the release answers about a copy of a store, and print what it publishes."""
    (OUT / kind / "export.aces").write_text(busyaces("export", "--store", store).stdout)
    with (
        serve(store, Path()) as server,
        Conversation(server.address) as talk,
        (OUT / kind / "transcript.txt").open("w") as transcript,
    ):
        published = {}
        for name in (*CLOSED, "league"):
            shown = talk.links["w"].ok(f"tournament show {name}")
            published[name] = {k: shown[k] for k in stored.HASHES if shown.get(k)}
            if kind == "sqlite":
                out = ("--out", OUT / "exports" / name, "--connect", server.address)
                busyaces("tournament", "export", name, *out)
        print(f"{(RELEASE, kind)}: {published},")
        for line in questions(kind):
            step, _, free = line.partition(" | ")
            print(step, file=transcript)
            for reply in talk.say(*step.split("> ", 1)):
                reply = masked(reply, ["message", "clock_left", *free.split()])
                print(" ", json.dumps(reply), file=transcript)


def print_digest(part):
    digest = json.loads((OUT / part / "manifest.json").read_bytes())["digest"]
    print(f"{(RELEASE, part)}: {digest!r},")


def make_sqlite():
    fill("store.sqlite", OUT / "sqlite")
    for name in ("store.sqlite", "store.sqlite-wal"):
        shutil.copyfile(name, OUT / "sqlite" / name)
    with closing(sqlite3.connect("store.sqlite")) as killed:
        assert killed.execute("SELECT count(*) FROM log").fetchone()[0], "the log was folded"
    describe("sqlite", stored.copy_sqlite("copy.db", RELEASE))


def make_postgres():
    with Postgres() as postgres:
        fill(url := postgres.new_database(), OUT / "postgres")
        command = [program("pg_dump"), "--no-owner", "--no-privileges", "--inserts", url]
        dump = subprocess.check_output(command, text=True)
        # These lines differ between versions of PostgreSQL, and the content needs none of them.
        dump = re.sub(r"^(--.*|\\.*|SET \w+ = .*;|)\n", "", dump, flags=re.MULTILINE)
        (OUT / "postgres" / "store.sql").write_text(dump)
        describe("postgres", stored.load_postgres(postgres.new_database(), RELEASE))


def make_tokens():
    Path("class.csv").write_text(ROSTER, "utf-8")
    with serve(stored.copy_sqlite("copy.db", RELEASE), Path()) as server:
        admin = ("--connect", server.address, "--admin-token", ADMIN)
        roster = ("--roster", "class.csv", "--out", "tokens.csv")
        busyaces("tournament", "invite", "timed", *roster, *admin)
    (OUT / "tokens").mkdir()
    shutil.copyfile("tokens.csv", OUT / "tokens/tokens.csv")


def make_runs():
    """`half` is killed in its third game, and `marks` is a whole run of a folder of bots."""
    shutil.copy(stored.SAMPLES / stored.FIRST / "run/drawer.sh", ".")
    heard = Path("heard.txt")
    with subprocess.Popen([*BUSYACES, *stored.RUN], env=environment(STALL="1")) as run:
        until(lambda: heard.exists() and heard.read_text().count("\n") > 8)
        run.kill()
    heard.unlink()
    shutil.copytree(".", OUT / "run")
    busyaces(*stored.RUN)
    (OUT / "run/finished").mkdir()
    for name in ("half/manifest.json", "half/standings.csv", "half/results.csv", heard):
        shutil.copy(name, OUT / "run/finished")
    Path("handed-in").mkdir()
    shutil.copy("drawer.sh", "handed-in/Zoë Müller.sh")
    Path("handed-in/quitter.sh").write_text("read -r line; echo d; read -r line; echo oops\n")
    bots = ("--bot", "greedy", "--bots", "handed-in", "--rank", "moves")
    busyaces("tournament", "run", *bots, "--seeds", "1,xmas", "--out", "marks")
    shutil.copytree("marks", OUT / "marks")
    print_digest("marks")


def make_judged():
    """The judge renames one sender in `entrants.csv`, and judges again."""
    Path("inbox/Ann Oak").mkdir(parents=True)
    for name in ("deal-1.aces", "xmas.aces", "xmas-soft.aces"):
        shutil.copy(EXAMPLES / name, "inbox/Ann Oak")
    Path("inbox/Ann Oak/first-try.aces").write_text("seed: 1\nd\n")
    Path("inbox/mail.eml").write_text("From: Fay Wu <fay@example.org>\n\nseed: 1\nd w-11\n")
    busyaces(*stored.JUDGE, status=1)
    (entrants,) = Path().glob("*/entrants.csv")
    entrants.write_bytes(entrants.read_bytes().replace(b"\nfay,", b"\nwu,"))
    busyaces(*stored.JUDGE, status=1)
    shutil.copytree(".", OUT / "judged")
    print_digest("judged/results")


def make_terminal():
    for flags, moves in (
        (("--seed", 1, "--name", "ada"), " ".join(WIN)),
        (("--seed", "xmas", "--variant", "soft"), "d d"),
        (("--seed", 1), "d w-11 d"),
    ):
        busyaces("play", *flags, input=moves + "\n", XDG_DATA_HOME=str(Path.cwd()))
    assert not Path("busyaces/games.db-wal").exists()
    (OUT / "terminal").mkdir()
    shutil.copyfile("busyaces/state.json", OUT / "terminal/state.json")
    shutil.copyfile("busyaces/games.db", OUT / "terminal/games.sqlite")


def make_surface():
    """The manual is that of the release, wherever its checkout lies."""
    checkout = Path(inspect.getfile(read_journals)).parents[3]
    pages = [checkout / "README.md", checkout / "protocol.md", *checkout.glob("docs/*.md")]
    manual = "".join(page.read_text("utf-8") for page in pages if page.stem != "architecture")
    surface.pin(surface.observe(Path.cwd()), manual)


if __name__ == "__main__":
    OUT.mkdir()  # This fails for a release that has its samples, which must never change.
    samples = (make_sqlite, make_postgres, make_tokens, make_runs, make_judged, make_terminal)
    for make in (*samples, make_surface):
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            make()
