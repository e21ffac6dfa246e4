"""Wrote `surface/` and `samples/`, as `python -m tests.release.make` on the released code.

It is kept to show how they came about. It refuses to replace them.
"""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from importlib import import_module
from pathlib import Path

from busyaces import read_journals
from tests.postgres import Postgres, program
from tests.release import observing, stored
from tests.release.driving import (
    ADMIN,
    Conversation,
    busyaces,
    environment,
    masked,
    serve,
    until,
)
from tests.release.stored import CLOSED, RUN, RUNNING, SAMPLES, SURFACE
from tests.spawned import BUSYACES

(WIN,) = read_journals((Path(__file__).parents[2] / "examples/deal-1.aces").read_bytes())
GAME_MEMBERS = ("legal", "play", "copy", "seed", "variant", "status", "score", "n")

# After a `|` come the fields whose values are left to chance, or free to change.
ALWAYS = "message clock_left"
RANDOM = f"{ALWAYS} game key token finished closed commitment secret digest"
DEALT = "score card waste foundations tableau legal"
PROTOCOL = f"""
a> ping
a> help
a> help new
a> help tournament create
a> help verb=tournament subverb=create
a> rules
a> state
a> frobnicate
a> new 0
a> new seed=1 nonsense=1
a> ping $too_long
a> new | seed {DEALT}
a> new daily soft
a> new seed=1 variant=classic
a> d
a> set detail=full
a> w-11 n=2 game=$a_game
a> w-11 n=2
a> d game=gother
a> 2-11
a> u
a> set detail=brief
a> W 11
a> UNDO
a> draw
a> hint | move reason
a> state
a> board
w> watch $a_game
a> d
w> (event)
b> resume $a_game
b> resume $a_game key=$a_key
a> d
b> resign game=$a_game
w> (event)
b> d
b> journal
w> journal $a_game
w> journal game=$a_game key=$a_key
w> journal gother
w> unwatch
a> new 1
a> auto n=1 game=$a_game
a> 1-11
a> auto
a> resign
a> verify seed=1 moves=d,w-11,w-f
a> verify seed=1 moves=d,w-11 variant=soft
a> verify seed=1 moves={",".join(WIN.moves)}
ada> register ada
w> register name=ada
w> login ada wrong
ada> new xmas soft
ada2> login name=ada token=$ada_token
ada2> resume game=$ada_game
w> games status=playing player=ada
w> games status=any player=ada
w> tournament create cup kind=blind deals=1
w> admin wrong
boss> admin $admin
boss> admin token=$admin
boss> tournament create cup kind=blind deals=2 clock=600
boss> tournament create cup kind=blind deals=2
boss> tournament set cup closes=2999-01-31T19:00:00+01:00
boss> tournament set name=cup closes=-
boss> tournament invite cup ada
boss> tournament invite name=cup player=bob
bob> login bob $boss_token
w> next cup
ada> next cup | {DEALT}
ada> d | {DEALT}
ada> u
ada> hint
ada> state | {DEALT}
ada> journal | {DEALT}
w> journal $ada_game
ada> resign | {DEALT}
ada> next name=cup | {DEALT}
ada> tournament games cup | {DEALT}
ada> standings cup | {DEALT}
w> standings name=cup
w> tournament show cup
bob> next cup | {DEALT}
boss> tournament remove cup bob
boss> tournament close cup
boss> tournament close name=cup
ada> next cup
w> tournament show name=cup
w> tournament games name=cup | seed {DEALT}
w> journal $ada_game | seed {DEALT}
w> standings cup | {DEALT}
boss> tournament create name=tries kind=blind deals=1 variant=soft entry=anyone \
dealing=private attempts=2 closes=2999-01-31T18:00:00Z
ada> enter tries
ada> next tries | {DEALT}
ada> enter name=tries
ada> next tries | {DEALT}
ada> resign | {DEALT}
ada> next tries
ada> enter tries
ada> tournament games tries | {DEALT}
boss> tournament remove name=tries player=ada
a> new 3
w> watch game=$a_game
boss> tournament create open kind=open seeds=1-3,xmas entry=anyone
w> (event)
ada> submit open seed=1 moves=d,w-11
ada> submit name=open seed=1 moves=d,d,d variant=classic
ada> submit open seed=9 moves=d
ada> submit open seed=1 moves=w-f
ada> submit open seed=1 moves=d,u
bob> submit open seed=1 moves={",".join(WIN.moves)}
w> standings open
w> tournaments
boss> tournament close open
w> tournament games open
w> tournament show nothing
boss> player reset bob
boss> player reset name=bob
bob> login bob $boss_token
a> quit
"""

CHANCE = "message token commitment secret digest seconds"
OUTPUTS = """
--version
no-such-command
verify good.aces --json
verify good.aces bad.aces --require-win --json
verify unreadable.aces --json
verify good.aces --csv
solve 1 --json | moves
solve 107 --json
solve --journal good.aces --json | moves
solve --journal hopeless.aces --json | postmortem
replay bad.aces --plain
serve --port 0 --metrics-port 0 --store good.aces
tournament run --bot greedy --seeds 1-2 --out run --json
tournament run --bot gone=./gone --seeds 1 --out never
tournament audit export --json | on_trust
tournament audit forged --json | faults on_trust
tournament audit nowhere
tournament create cup --deals 1 --clock 600 --json
tournament invite cup ada eve --json
tournament deadline cup 2999-01-31T18:00:00Z --json
tournament register fay --json
tournament reset fay --json
tournament remove cup eve --json
tournament enter tries --name bob --token {bob} --json
bot greedy --tournament cup --name ada --token {ada} --json | game status score n
submit open good.aces --name dee --token {dee} --json
submit open bad.aces --name dee --token {dee} --json
submit open unreadable.aces --name dee --token {dee} --json
tournament standings timed --json
tournament standings open-done --json
tournament close cup --json | closed
tournament show open-done --json
tournament export cup --out cup --json
"""

DRAWER = """\
# It draws twice and resigns, and notes each line that it is sent.
while read -r line; do
    echo "$line" >> heard.txt
    case "$line" in *status=playing*) ;; *) continue ;; esac
    if [ -n "$STALL" ] && [ "$(wc -l < heard.txt)" -gt 8 ]; then continue; fi
    case "$line" in *" n=2 "*) echo resign ;; *) echo d ;; esac
done
"""


def steps(script):
    for line in script.strip().splitlines():
        step, _, free = line.partition(" | ")
        yield step, free.split()


def save(path, data):
    """JSON with a line for each entry of the first two levels, so that it reads as a table."""

    def entry(value):
        if isinstance(value, dict) and any(isinstance(v, dict | list) for v in value.values()):
            lines = (f"    {json.dumps(k)}: {json.dumps(v)}" for k, v in value.items())
            return "{\n" + ",\n".join(lines) + "\n  }"
        return json.dumps(value)

    lines = (f"  {json.dumps(name)}: {entry(value)}" for name, value in data.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record(path, script, address, always):
    with Conversation(address) as conversation, path.open("w") as file:
        for step, free in steps(script):
            print(step, file=file)
            for line in conversation.say(*step.split("> ", 1)):
                if line.get("status") != "playing":
                    line.pop("clock_left", None)  # The protocol lets an ended game leave it out.
                print(" ", json.dumps(masked(line, [*always.split(), *free])), file=file)


def fill(store, scratch, folder):
    """Play on a new store, and kill its server right after the last moves."""
    folder.mkdir()
    games = {}

    def play(who, *requests):
        return [talk.links[who].ok(request) for request in requests][-1]

    def casual(name, who, deal, *moves):
        dealt = play(who, f"new {deal}")
        games[name] = {"game": dealt["game"], "key": dealt["key"]}
        play(who, *moves)

    with serve(store, scratch) as server:
        with Conversation(server.address) as talk:
            tokens = {p: play(p, f"register {p}")["token"] for p in ("ada", "bob", "cy", "dee")}
            casual("won", "ada", "1", *WIN.moves)
            casual("resigned", "guest", "xmas soft", "d", "u", "resign")
            casual("hidden", "bob", "11", "d")
            casual("playing", "guest", "1", "d", "w-11")
            play("boss", f"admin {ADMIN}")
            for end in ("-done", ""):
                timed, tries, public = (name + end for name in RUNNING)
                seeds = "1-2,xmas" if end else "11-12,yule"
                play(
                    "boss",
                    f"tournament create {timed} kind=blind deals=2 clock=86400",
                    f"tournament set {timed} closes=2999-01-31T18:00:00Z",
                    f"tournament create {tries} kind=blind deals=2 attempts=3 variant=soft",
                    f"tournament create {public} kind=open seeds={seeds} entry=anyone",
                    *(f"tournament invite {t} {p}" for t in (timed, tries) for p in tokens),
                )
                for name in (timed, tries):
                    login = ("--name", "ada", "--token", tokens["ada"], "--games", 1)
                    link = ("--connect", server.address, "--tournament", name)
                    busyaces("bot", "expert", *link, *login)
                    play("bob", f"next {name}", "d", "resign")
                    play("cy", f"next {name}", "d", "d")
                play("bob", f"next {tries}", "d", f"enter {tries}", f"next {tries}", "d")
                play("boss", f"tournament remove {tries} cy")
                first, best = (1, ",".join(WIN.moves)) if end else (11, "d")
                play("ada", f"submit {public} seed={first} moves=d,d")
                play("bob", f"submit {public} seed={first} moves={best}")
                play("ada", f"submit {public} seed={first} moves={best}")
                play("cy", f"submit {public} seed={first + 1} moves=d")
            play("boss", *(f"tournament close {name}" for name in CLOSED))
        # A clean stop empties the -wal, which keeps the sample small.
        server.process.terminate()
        server.process.wait()
        server.start()
        with Conversation(server.address) as talk:
            for player, token in tokens.items():
                play(player, f"login {player} {token}")
            play("guest", "resume {game} key={key}".format(**games["playing"]), "d", "d", "u")
            casual("fresh", "ada", "5 soft", "d", "d")
            play("cy", "next timed", "d")
            play("bob", "next tries", "d", "d")
            server.kill()
    save(folder / "facts.json", {"tokens": tokens, "games": games})


def questions(kind):
    """Requests that read all of a sample, and then go on playing in it."""
    tokens, games = stored.facts(kind).values()
    lines = [f"{player}> login {player} {token}" for player, token in tokens.items()]
    lines += ["w> games", "w> games player=ada", "w> games status=playing", "w> tournaments"]
    lines += [f"w> journal {game['game']}" for game in games.values()]
    for name in (*CLOSED, *RUNNING):
        lines += [f"w> tournament show {name}", f"w> standings {name}"]
        lines += [f"{'w' if name in CLOSED else 'bob'}> tournament games {name}"]
    return "\n".join(lines) + (
        f"""
ada> standings timed
w> resume {games["playing"]["game"]} key=wrong
w> resume {games["playing"]["game"]} key={games["playing"]["key"]}
w> u
w> d
ada> resume {games["fresh"]["game"]}
ada> d
w> new 7 | game key
w> register ada
w> register eve | token
cy> next timed
cy> d
bob> next timed | game
dee> next timed | game
bob> next tries
bob> d
cy> next tries
ada> enter tries
ada> next tries | game
ada> next timed-done
ada> submit open seed=11 moves=d,d,d
dee> submit open seed=11 moves=d
boss> admin $admin
boss> tournament close timed | closed digest
boss> tournament close tries | closed digest
boss> tournament close open | closed digest
w> standings timed
w> standings tries
w> standings open
w> tournament games timed | game finished
w> tournament games tries | game finished
w> tournament games open | game finished
"""
    )


def describe_store(kind, store, scratch):
    (SAMPLES / kind / "export.aces").write_text(busyaces("export", "--store", store).stdout)
    with serve(store, scratch) as server:
        for name in CLOSED if kind == "sqlite" else ():
            out = SAMPLES / "exports" / name
            busyaces("tournament", "export", name, "--out", out, "--connect", server.address)
        record(SAMPLES / kind / "transcript.txt", questions(kind), server.address, ALWAYS)


def make_stores(scratch):
    fill(scratch / "store.sqlite", scratch, SAMPLES / "sqlite")
    for name in ("store.sqlite", "store.sqlite-wal"):
        shutil.copyfile(scratch / name, SAMPLES / "sqlite" / name)
    with closing(sqlite3.connect(scratch / "store.sqlite")) as killed:
        assert killed.execute("SELECT count(*) FROM log").fetchone()[0] >= 8
    describe_store("sqlite", stored.copy_sqlite(scratch / "copy.db"), scratch)
    with Postgres() as postgres:
        url = postgres.new_database()
        fill(url, scratch, SAMPLES / "postgres")
        command = [program("pg_dump"), "--no-owner", "--no-privileges", "--inserts", url]
        dump = subprocess.check_output(command, text=True)
        # These lines differ between versions of PostgreSQL, and the content needs none of them.
        dump = re.sub(r"^(--.*|\\.*|SET \w+ = .*;|)\n", "", dump, flags=re.MULTILINE)
        (SAMPLES / "postgres" / "store.sql").write_text(dump)
        describe_store("postgres", stored.load_postgres(postgres.new_database()), scratch)


def make_run(scratch):
    folder = SAMPLES / "run"
    folder.mkdir()
    (folder / "drawer.sh").write_text(DRAWER)
    heard = folder / "heard.txt"
    with subprocess.Popen([*BUSYACES, *RUN], cwd=folder, env=environment(STALL="1")) as run:
        until(lambda: heard.exists() and heard.read_text().count("\n") > 8)
        run.kill()
    heard.unlink()
    copy = stored.copy_run(scratch / "run")
    busyaces(*RUN, cwd=copy)
    (folder / "finished").mkdir()
    for name in ("half/manifest.json", "half/standings.csv", "half/results.csv", "heard.txt"):
        shutil.copy(copy / name, folder / "finished")


def make_terminal(scratch):
    folder = SAMPLES / "terminal"
    folder.mkdir()
    for flags, moves in (
        (("--seed", 1, "--name", "ada"), " ".join(WIN.moves)),
        (("--seed", "xmas", "--variant", "soft"), "d d"),
        (("--seed", 1), "d w-11 d"),
    ):
        busyaces("play", *flags, input=moves + "\n", XDG_DATA_HOME=str(scratch))
    assert not (scratch / "busyaces/games.db-wal").exists()
    shutil.copyfile(scratch / "busyaces/state.json", folder / "state.json")
    shutil.copyfile(scratch / "busyaces/games.db", folder / "games.sqlite")


def record_commands():
    found = {}
    for name, context in observing.commands().items():
        found[name] = {}
        for spelling, param in observing.parameters(context).items():
            ends = (getattr(param.type, end, None) for end in ("min", "max"))
            values = getattr(param.type, "choices", [end for end in ends if end is not None])
            accepts = {"accepts": list(map(str, values))} if values else {}
            found[name][spelling] = observing.parameter(context, spelling, param) | accepts
    save(SURFACE / "commands.json", found)


def record_python():
    found = {}
    instances = observing.instances()
    for module in map(import_module, observing.MODULES):
        for name in module.__all__:
            thing = getattr(module, name)
            members = found[f"{module.__name__}:{name}"] = {"": observing.described(thing)}
            if name in instances:
                own = [*vars(thing), *getattr(instances[name], "__dict__", ())]
                for member in GAME_MEMBERS if name == "Game" else sorted(set(own)):
                    if not member.startswith("_"):
                        members[member] = observing.described(getattr(instances[name], member))
    save(SURFACE / "python.json", found)
    save(SURFACE / "behaviour.json", observing.behaviour())


def record_server(scratch):
    with serve(":memory:", scratch) as server:
        save(SURFACE / "metrics.json", observing.metrics(server.metrics_address))
        record(SURFACE / "protocol.txt", PROTOCOL, server.address, RANDOM)
    free = dict(steps(OUTPUTS))
    with serve(stored.copy_sqlite(scratch / "outputs.db"), scratch) as server:
        found = observing.outputs(free, server.address, scratch)
        found = {line: masked(out, [*CHANCE.split(), *free[line]]) for line, out in found}
    save(SURFACE / "outputs.json", found)


if __name__ == "__main__":
    if SAMPLES.exists() or SURFACE.exists():
        sys.exit("the released files exist already, and must never change")
    SAMPLES.mkdir()
    SURFACE.mkdir()
    for make in (make_stores, make_run, make_terminal, record_server):
        with tempfile.TemporaryDirectory() as scratch:
            make(Path(scratch))
    record_commands()
    record_python()
