"""The `hyptest` command: its list of subcommands and the one error handler."""

import os
import signal
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from typing import Annotated

import typer

from hyptest_cli import __version__, progress
from hyptest_cli.cli.help import CommandsByTask, FlagsByTopic
from hyptest_cli.cli.options import expand
from hyptest_cli.cli.streams import prepare_streams
from hyptest_cli.errors import HyptestError
from hyptest_cli.report.text import printable
from hyptest_cli.significance.registry import TESTS
lazy from hyptest_cli.report.progress_bar import progress_bar

# The commands under each heading of --help. Each is the attribute of its name in this module of
# `cli`: a function, or a Typer of subcommands. That of a significance test is made from its
# definition. Only the module of the command that runs is imported.
_TASKS = {
    "Design a detector": {
        "solve": "solve",
        "sweep": "sweep",
        "find": "sweep",
        "curve": "curve",
        "simulate": "simulate",
    },
    "Run a detector on data": {
        "decide": "decide",
        "sprt": "sprt",
        "fit": "labelled",
        "evaluate": "labelled",
    },
    "Significance tests": {
        **dict.fromkeys(TESTS, "significance"),
        "power": "power",
        "adjust": "adjust",
    },
    "Write a spec": {"example": "catalogue", "schema": "catalogue"},
}
COMMANDS = {name: module for task in _TASKS.values() for name, module in task.items()}


class _Commands(CommandsByTask):
    TASKS = _TASKS


def _version(asked: bool) -> None:
    if asked:
        print(f"hyptest {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Optimal detectors and hypothesis tests, right far into the tails.

    \b
    Example:
      hyptest example bpsk | hyptest solve -
      hyptest ztest --xbar 0.52 --sigma 7.89 --n 27
    """


def build(only: str | None = None) -> typer.Typer:
    """The application with every command, or for a quick start with `only` the one that runs."""
    app = typer.Typer(
        cls=_Commands,
        callback=_root,
        no_args_is_help=True,
        add_completion=only is None,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [only] if only else COMMANDS:
        module = import_module(f"hyptest_cli.cli.{COMMANDS[name]}")
        command = module.command_for(name) if name in TESTS else getattr(module, name)
        if isinstance(command, typer.Typer):
            for subcommand in command.registered_commands:
                subcommand.cls = FlagsByTopic
            app.add_typer(command, name=name)
        else:
            app.command(name, cls=FlagsByTopic)(expand(command))
    return app


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit status."""
    app = build(arguments[0] if arguments and arguments[0] in COMMANDS else None)
    try:
        app(arguments, prog_name="hyptest")
    except SystemExit as stop:
        return int(stop.code or 0)
    except HyptestError as error:
        if error.key and not error.where:
            error.where = "--" + str(error.key[0]).replace("_", "-")
        return _fail(str(error), error.status)
    return 0


def _fail(message: str, status: int) -> int:
    with suppress(OSError):  # the status must get out, even if the message cannot
        print("error:", *map(printable, message.split("\n")), file=sys.stderr)
    return status


def run_and_exit() -> None:
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    prepare_streams()
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # idle threads sleep, and do not spin
    if sys.stderr.isatty():
        progress.display = progress_bar
    debugging = "HYPTEST_DEBUG" in os.environ
    if not debugging:
        warnings.simplefilter("ignore")
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except MemoryError:
        status = _fail("the machine ran out of memory.", 3)
    except OSError as error:
        status = _fail(f"{error.filename or 'input or output'}: {error.strerror or error}.", 2)
    except BaseException as error:  # a panic in polars is no Exception
        if debugging:
            raise
        status = _fail(f"a fault in hyptest: {error!r}. HYPTEST_DEBUG=1 shows where.", 3)
    if debugging:
        sys.exit(status)
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(status)  # unloading numpy and scipy takes longer than most commands
