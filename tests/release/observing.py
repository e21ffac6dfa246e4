"""The public surface as plain data. The same functions recorded it and now check it."""

import csv
import hashlib
import inspect
import json
import os
import shlex
from contextlib import suppress
from importlib import import_module
from unittest import mock
from urllib.request import ProxyHandler, build_opener

import click
from prometheus_client.parser import text_string_to_metric_families

from tests.release.driving import ADMIN, busyaces, environment
from tests.release.stored import copy, facts

MODULES = ("busyaces", "busyaces_client", "busyaces_client.gym")


def commands():
    """Each command's context, by the words that name it."""
    from busyaces_client.cli import main

    def walk(command, name, parent):
        context = command.make_context(name, [], parent, resilient_parsing=True)
        yield context.command_path, context
        if isinstance(command, click.Group):
            for child in command.list_commands(context):
                yield from walk(command.get_command(context, child), child, context)

    with mock.patch.dict(os.environ, environment(), clear=True):
        return dict(walk(main, "busyaces", None))


def parameters(context):
    """By each spelling of a flag, or by the place of an argument."""
    every = context.command.get_params(context)
    arguments = [p for p in every if isinstance(p, click.Argument)]
    flags = {s: p for p in every if p not in arguments for s in (*p.opts, *p.secondary_opts)}
    return {f"argument {i}": p for i, p in enumerate(arguments, 1)} | flags


def parameter(context, spelling, param):
    found = {"optional": not param.required, "many": param.multiple or param.nargs == -1}
    found = {name: True for name, holds in found.items() if holds}
    if isinstance(param, click.Argument):
        return found
    variable = "BUSYACES_" + spelling.lstrip("-").upper().replace("-", "_")
    with mock.patch.dict(os.environ, environment(**{variable: "1"}), clear=True):
        if param.resolve_envvar_value(context):
            found["env"] = variable
    found["takes_value"] = not param.is_flag
    if spelling != "--jobs":  # Its default depends on the machine, and changes no result.
        default = param.get_default(context)
        default = default if isinstance(default, str | int | float | os.PathLike) else None
        if param.is_flag:
            default = bool(default)
        elif default is not None:
            default = str(default)
            with suppress(ValueError):
                default = float(default)
        found["default"] = default
    return found


def outputs(lines, address, folder):
    """Run each command line against a server of the SQLite sample, and give what it printed."""
    (folder / "good.aces").write_text("seed: 11\nplayer: ada\nd d\n")
    (folder / "bad.aces").write_text("seed: 11\nw-f\n")
    (folder / "unreadable.aces").write_text("busyaces: 0\n")
    (folder / "hopeless.aces").write_text("seed: 107\nd\n")
    copy("exports/tries-done", folder / "export")
    (copy("exports/timed-done", folder / "forged") / "journals/ada/1.aces").unlink()
    env = {"BUSYACES_CONNECT": address, "BUSYACES_ADMIN_TOKEN": ADMIN, "BUSYACES_JOBS": "1"}
    env |= {"XDG_DATA_HOME": str(folder / "data")}
    for line in lines:
        words = shlex.split(line.format(**facts("sqlite")["tokens"]))
        done = busyaces(*words, status=None, cwd=folder, **env)
        found = {"exit": done.returncode}
        if "--json" in words:
            found["json"] = [json.loads(row) for row in done.stdout.splitlines()]
        elif "--csv" in words:
            found["csv"] = list(csv.reader(done.stdout.splitlines()))
        yield line, found


def http_get(address, path):
    with build_opener(ProxyHandler({})).open(f"http://{address}{path}", timeout=30) as reply:
        return reply.read().decode()


def metrics(address):
    """Each series with its labels, and the type of its metric."""
    return {
        sample.name + "".join(f" {k}={v}" for k, v in sorted(sample.labels.items())): family.type
        for family in text_string_to_metric_families(http_get(address, "/metrics"))
        for sample in family.samples
    }


def signature(function):
    """Each public parameter as `[name, kind]`, or `[name, kind, default]`."""
    found = []
    for p in inspect.signature(function).parameters.values():
        if p.name != "self" and not p.name.startswith("_"):
            default = json.loads(json.dumps(p.default, default=lambda _: "<made afresh>"))
            found.append([p.name, p.kind.name.lower(), *([default] * (p.default is not p.empty))])
    return found


def described(thing):
    if not (inspect.isclass(thing) or inspect.isroutine(thing)):
        return {"is": "attribute"}
    kind = "coroutine" if inspect.iscoroutinefunction(thing) else "callable"
    return {"is": "class" if inspect.isclass(thing) else kind, "takes": signature(thing)}


def instances():
    """One of each promised class, since some attributes exist only on an instance."""
    core, sdk, gym = map(import_module, MODULES)
    piles = {"waste": (), "foundations": (None,) * 8, "tableau": ((),) * 12, "legal": ()}
    env = gym.BusyAcesEnv()
    env.reset(seed=1)
    return {
        "Game": core.Game(1),
        "Journal": core.Journal(),
        "JournalError": core.JournalError("why"),
        "Refusal": core.Refusal("denied", "why"),
        "Verdict": core.Verdict(),
        "Bot": type("Mine", (sdk.Bot,), {"choose": lambda self, position: "d"})(),
        "Client": sdk.Client("127.0.0.1:7104"),
        "Position": sdk.Position(n=0, status="playing", score=0, stock=92, **piles),
        "Reply": sdk.Reply({}),
        "BusyAcesEnv": env,
    }


def behaviour():
    """Results that users' files, tables and trained agents depend on."""
    import gymnasium

    import busyaces as core

    def short(value):
        return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]

    seeds = ("1", "31999", "32000", "xmas", "daily")
    deals = busyaces("deal", *seeds).stdout.splitlines()
    found = {f"deal {seed}": cards for seed, cards in zip(seeds, deals, strict=True)}
    names = "reason n score status finished sequence deal attempt tournament game player other"
    headers = dict.fromkeys(names.split(), "1") | {"variant": "soft", "seed": "xmas"}
    found["writer"] = core.write_journal(core.Journal(headers, ["DRAW", "3-7x1", "3-7x4"] * 6))
    for variant in ("classic", "soft"):
        env = gymnasium.make("busyaces_client.gym:BusyAces-v0", variant=variant)
        _, info = env.reset(seed=1)
        steps = []
        for step in range(60):
            legal = info["action_mask"].nonzero()[0]
            seen, *result, info = env.step(legal[step % len(legal)])
            names = ("tops", "bottoms", "foundations", "waste", "stock")
            told = [info[name] for name in ("status", "score", "illegal")]
            steps.append([[seen[name].tolist() for name in names], result, told])
        moves = env.unwrapped.moves
        found[f"gym {variant}"] = {
            "actions": len(moves),
            "order": short(moves),
            "steps": short(steps),
        }
    return found
