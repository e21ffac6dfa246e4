"""What a program can rely on, as words by the place where it meets them.

A word is a name and what holds of it, such as `--port=7104`, `score:int` or `player@2`.
"""

import csv
import inspect
import json
import re
import shlex
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import click

from busyaces_client.cli import main
from tests.release import stored
from tests.release.driving import ADMIN, Conversation, busyaces, serve

PINNED = Path(__file__).with_name("surface.txt")
# The requests and commands below are given in this order, to a server of this release's sample.
SAMPLE = "1.1.0"

REQUESTS = """\
w> state
a> frobnicate
a> new 0
a> ping $too_long
a> ping nonsense=1
a> set detail=full format=json colour=on symbols=on auto=off
a> new seed=1 variant=classic
a> d
a> set detail=brief
a> w-11 n=2 game=$a_game
a> w-11 n=2
a> 2-11
a> undo 2
a> auto n=5 game=$a_game
a> hint
a> unseen
a> state
a> board
w> watch game=$a_game
a> draw
w> (event)
w> unwatch
b> resume game=$a_game key=$a_key
a> u
b> resign game=$a_game
b> d
b> journal game=$a_game key=$a_key
b> again soft
b> daily classic
b> verify seed=1 moves=d variant=soft
b> verify seed=1 moves=w-f
b> register name=eve
b> register eve
ada> login name=ada token={ada}
ada> games status=playing player=ada
ada> best 1 classic
ada> tournaments
ada> tournament show league-done
ada> tournament show name=league-done round=2
ada> tournament show open
ada> tournament show nothing
ada> tournament games league-done round=2
ada> tournament rulings league-done
ada> standings league-done
ada> standings short-done
ada> standings name=league round=1
ada> next timed-done
ada> enter name=tries
ada> submit name=open seed=11 moves=d,d variant=classic
cy> login cy {cy}
cy> next name=league
cy> hint
boss> admin token=$admin
boss> tournament create cup kind=blind deals=1 variant=soft entry=invite dealing=private \
attempts=2 clock=600 rank=moves pool=any opens=2999-01-01T00:00:00Z rounds=2 every=60 count=last
boss> tournament set cup deals=2 reason=why
boss> tournament invite name=cup player=fay
boss> tournament invite league ada reason=why
boss> tournament extend league ada closes=2999-03-01T00:00:00Z round=2 reason=why
boss> tournament retry league cy round=2 reason=why
boss> tournament remove league dee reason=why
boss> tournament activity league-done cy
boss> tournament close name=tries
boss> player reset name=eve
boss> who ada
boss> kick eve
boss> ban eve until=2999-01-01T00:00:00Z reason=why
boss> bans
boss> unban eve
boss> player delete eve preview=yes
boss> game delete $a_game preview=yes
boss> prune before=2020-01-01T00:00:00Z preview=yes
boss> help tournament create
boss> rules
boss> quit
"""

COMMANDS = """\
no-such-command
verify good.aces --json
verify good.aces --require-win --json
verify unreadable.aces --json
verify good.aces --csv
solve 107 --json
solve --journal hopeless.aces --json
judge good.aces --seeds 11 --out judged --json
judge good.aces unreadable.aces --seeds 11 --out judged
tournament run --bot greedy --bot 'quitter=echo resign' --seeds 1 --jobs 1 --out run --json
tournament create quiz --deals 1 --json
tournament invite quiz gus --json
tournament invite quiz hal --out tokens.csv
tournament reset gus --json
tournament register ivy --json
tournament list --json
tournament rulings league-done --json
tournament activity league-done cy --json
tournament standings short-done --json
bot greedy --tournament timed --name dee --token {dee} --games 1 --json
submit open good.aces --name dee --token {dee} --json
tournament close quiz --json
tournament show league-done --json
tournament export league-done --out league --json
tournament audit league --json
tournament audit league --digest {forged} --json
tournament audit nowhere
"""
JOURNALS = {"good": "seed: 11\nd d", "unreadable": "busyaces: 0", "hopeless": "seed: 107\nd"}
FILES = (
    *("league/manifest.json", "league/standings.csv", "league/rulings.csv"),
    *("league/round-2/manifest.json", "league/round-2/results.csv", "run/comparisons.json"),
    *("run/standings.csv", "judged*/entrants.csv", "judged*/rejected.csv", "tokens.csv"),
)
# A word is pinned if the manual has its name. It has these only in another sense.
NOT_SHOWN = "|".join(
    (
        r".*\.Game \| (end|piles|stock|undos)\b",
        r".*\.Verdict \| (Verdict\.|unreadable)",
        r".*\.Client \| .*\.(timeout|repeatable)",
        r".*\.Reply \| (Reply\.|notes)",
        r".*\.read_journals \| .*\.saved",
        r".*manifest.json \| (margin|sandbox)",
    )
)


def fields(value, path=""):
    """The fields of decoded JSON at any depth, with their types, and an error's code."""
    if isinstance(value, list):
        return {word for item in value for word in fields(item, path)}
    words = set()
    for name, item in value.items() if isinstance(value, dict) else ():
        words.add(f"{path}{name}={item}" if name == "code" else f"{path}{name}:{json_type(item)}")
        words |= fields(item, f"{path}{name}.")
    return words


def json_type(value):
    return {int: "number", float: "number", type(None): "null"}.get(t := type(value), t.__name__)


def columns(text):
    header = next(csv.reader(text.removeprefix("\ufeff").splitlines()))
    return {f"{name}@{place}" for place, name in enumerate(header, 1)}


def flags(command, name, parent=None):
    """Each command's flags, with their choices, defaults and variables."""
    context = command.make_context(name, [], parent, resilient_parsing=True)
    words = set()
    for option in (p for p in command.params if isinstance(p, click.Option)):
        flag, default = max(option.opts, key=len), option.get_default(context, call=False)
        words |= {*option.opts, *option.secondary_opts}
        words |= {f"{flag}:{choice}" for choice in getattr(option.type, "choices", ())}
        if type(default) in (int, float, str) and flag != "--jobs":  # That follows the machine.
            words.add(f"{flag}={default if isinstance(default, str) else f'{default:g}'}")
        if option.envvar:
            words.add(f"{flag}:{option.envvar}")
    yield context.command_path, words | {name}
    for child in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from flags(command.get_command(context, child), child, context)


def python_names():
    """Each promised name with its members, and their parameters."""
    core, sdk, gym = map(import_module, ("busyaces", "busyaces_client", "busyaces_client.gym"))
    # Some attributes exist only on an instance.
    made = [core.Game(1), core.Refusal("denied", ""), core.JournalError(""), gym.BusyAcesEnv()]
    instances = {type(instance): instance for instance in made}

    def parameters(function, prefix):
        names = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
        return {
            f"{prefix}{p.name}@{'keyword' if p.kind == p.KEYWORD_ONLY else place}"
            for place, p in enumerate(names, 1)
        }

    for module in (core, sdk, gym):
        for name in module.__all__:
            thing = getattr(module, name)
            words = {name}
            if inspect.isfunction(getattr(thing, "__init__", None)) or inspect.isfunction(thing):
                words |= parameters(thing, f"{name}.")
            for member in dir(instances.get(thing, thing)) if inspect.isclass(thing) else ():
                if member.startswith("_") or hasattr(ValueError, member):
                    continue
                words.add(member)
                if inspect.isroutine(method := getattr(thing, member, None)):
                    words |= parameters(method, f"{member}.")
            yield f"python {module.__name__}.{name}", words


def replies(server, tokens):
    with Conversation(server.address) as talk:
        yield "greeting", fields(talk.links["a"].hello)
        for line in REQUESTS.splitlines():
            reply = talk.say(*line.format(**tokens).split("> ", 1))
            kinds = [row.pop("type") for row in reply]
            rows = map(fields, reply, (f"{kind}." for kind in kinds))
            yield line, set(kinds).union(*rows)


def outputs(server, tokens):
    env = {"BUSYACES_CONNECT": server.address, "BUSYACES_ADMIN_TOKEN": ADMIN}
    for name, text in JOURNALS.items():
        Path(f"{name}.aces").write_text(text + "\n")
    for line in COMMANDS.splitlines():
        done = busyaces(*shlex.split(line.format(**tokens, forged="0" * 64)), status=None, **env)
        words = {f"exit={done.returncode}"}
        if "--json" in line:
            words |= fields([json.loads(row) for row in done.stdout.splitlines()])
        yield f"command {line}", words | (columns(done.stdout) if "--csv" in line else set())
    for pattern in FILES:
        for path in Path().glob(pattern):
            text = path.read_text("utf-8")
            yield pattern, columns(text) if path.suffix == ".csv" else fields(json.loads(text))


def metrics(server):
    with build_opener(ProxyHandler({})).open(f"http://{server.metrics_address}/metrics") as page:
        found = re.findall(r"^# TYPE (\S+) (\S+)", page.read().decode(), re.MULTILINE)
    yield "metrics", {f"{name}:{kind}" for name, kind in found if "_process_" not in name}


def observe(folder):
    tokens = stored.facts("sqlite", SAMPLE)["tokens"]
    with serve(stored.copy_sqlite(folder / "store.db", SAMPLE), folder) as server, chdir(folder):
        served = [*replies(server, tokens), *outputs(server, tokens), *metrics(server)]
    return dict([*flags(main, "busyaces"), *python_names(), *served])


def is_shown(place, word, manual_words):
    if re.match(NOT_SHOWN, f"{place} | {word}"):
        return False
    # Scripts count the columns of a table, and alerts may rest on any metric.
    if "csv" in place or place == "metrics":
        return True
    return manual_words.issuperset(re.split("[=:@]", word)[0].split("."))


def pin(observed, manual):
    manual_words = {"exit", *re.findall(r"[\w-]+", manual)}
    with PINNED.open("w") as file:
        for place, words in observed.items():
            shown = (word for word in words if is_shown(place, word, manual_words))
            print(place, "|", *sorted(shown), file=file)


def pinned():
    lines = (line.split(" |") for line in PINNED.read_text().splitlines())
    return {place: set(words.split()) for place, words in lines}
