"""The `busyaces` command. Each subcommand's module is imported only when it is needed."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from busyaces.cli.options import Failure, is_unix
from busyaces.game.errors import JournalError, Refusal
from busyaces.text import describe_os_error

# These say where and who. A variable for any other flag, set for one command's sake, would
# silently change the next. `serve` is set up by its environment, so it reads all of its own.
_FROM_ENVIRONMENT = ("connect", "store", "name", "token", "admin-token")


def _read_options_from_environment(command: click.Command) -> None:
    for option in command.params:
        flag = max(option.opts, key=len).lstrip("-")
        is_read = command.name == "serve" or flag in _FROM_ENVIRONMENT
        if is_read and isinstance(option, click.Option):
            option.envvar = "BUSYACES_" + flag.upper().replace("-", "_")
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            _read_options_from_environment(subcommand)


class LazyGroup(click.Group):
    """`modules` maps a command to the module that defines a function of that name.

    The commands in `unix_only` lock files, run bots or take signals in ways that Windows lacks.
    """

    def __init__(
        self, *args: Any, modules: dict[str, str], unix_only: tuple[str, ...], **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.modules = modules
        self.unix_only = unix_only

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in self.unix_only and not is_unix():
            raise Failure(
                f"`{ctx.command_path} {args[0]}` needs Linux or macOS: on Windows, install "
                "busyaces in WSL, which `wsl --install` sets up"
            )
        return super().resolve_command(ctx, args)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        # A character that the locale lacks is written as an escape, as it already is on stderr.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        # Collecting garbage on the way out would take a tenth of a short command's time.
        atexit.register(gc.freeze)
        return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.modules:
            return None
        module = import_module(self.modules[cmd_name], __name__)
        command: click.Command = getattr(module, cmd_name)
        _read_options_from_environment(command)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        if sys.stdout is None:
            raise Failure("standard output is closed: send it to /dev/null instead")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(141)  # A shell gives this status to a program that SIGPIPE ended.
        except KeyboardInterrupt:
            ctx.exit(130)
        except (Refusal, JournalError) as error:
            raise Failure(str(error)) from None
        except MemoryError:
            raise Failure("there is not enough memory: give less input at a time") from None
        except OSError as error:
            raise Failure(describe_os_error(error)) from None


def _show_version(ctx: click.Context, _: click.Parameter, is_asked: bool) -> None:
    if not is_asked or ctx.resilient_parsing:
        return
    from importlib.metadata import version

    from busyaces.protocol.move_reply import C_MODULE

    click.echo(f"{ctx.info_name}, version {version('busyaces')}")
    # Scripts read the version as the last word of standard output.
    if C_MODULE:
        click.echo("It runs with its C module.", err=True)
    else:
        click.echo("It runs without its C module, so a busy server is slower.", err=True)
    ctx.exit()


@click.group(
    cls=LazyGroup,
    modules={
        "play": ".play",
        "replay": ".replay",
        "watch": ".watch",
        "serve": "busyaces.cli.serve",
        "deal": ".deal",
        "seeds": ".seeds",
        "verify": ".verify",
        "judge": ".judge",
        "grades": ".grades",
        "solve": ".solve",
        "analyse": ".analyse",
        "tournament": ".tournament",
        "bot": ".bot",
        "debug": ".debug",
        "submit": ".submit",
        "admin": ".admin",
        "export": "busyaces.cli.export",
        "check": "busyaces.cli.storage",
        "backup": "busyaces.cli.storage",
        "restore": "busyaces.cli.storage",
        "migrate": "busyaces.cli.storage",
    },
    unix_only=("play", "serve", "bot", "backup", "restore", "migrate"),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version and exit.",
)
def main() -> None:
    """Play, serve, verify and solve the solitaire Busy Aces.

    --connect, --store, --name, --token, --admin-token and all the options of serve can also come
    from the environment: --admin-token from BUSYACES_ADMIN_TOKEN.
    Exit status is 0 for success, 1 for a negative verdict, 2 for bad usage or unreadable input.
    """
