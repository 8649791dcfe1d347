"""`quotaboard X`: Django's commands, with the database made ready and refusals as one line.

A command that does not want the database started and migrated sets `needs_database = False`.
"""

import gc
import os
import signal
import sys
from contextlib import nullcontext
from importlib.metadata import distributions
from typing import NoReturn

import django
import psycopg
from django import db
from django.core.management import CommandError, get_commands, load_command_class
from django.core.management.base import BaseCommand

from dashboard.core.refusal import Refusal

DJANGO_COMMANDS_WITHOUT_DATABASE = {"check", "diffsettings", "findstatic", "makemigrations"}
# In a command's help, these would outnumber its own options.
DJANGO_OPTIONS = {
    "--version",
    "--verbosity",
    "--settings",
    "--pythonpath",
    "--traceback",
    "--no-color",
    "--force-color",
}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "dashboard.settings"
    signal.signal(signal.SIGINT, signal.default_int_handler)  # even as a script's background job
    signal.signal(signal.SIGTERM, _leave_in_order)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, _leave_in_order)
    try:
        _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except CommandError as error:
        _refuse(str(error), error.returncode)
    except Refusal as error:
        _refuse(str(error))
    except (db.Error, psycopg.Error) as error:  # whose later lines can quote a row
        _refuse("The database failed: " + str(error).partition("\n")[0])
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except OSError as error:
        _refuse(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _dispatch(arguments: list[str]) -> None:
    gc.disable()  # what start-up creates is no garbage, and searching it takes time
    django.setup()
    gc.freeze()
    gc.set_threshold(20_000)  # by default, each batch of polls or rows is searched many times
    gc.enable()
    match arguments:
        case [] | ["help" | "--help" | "-h"]:
            _list_commands()
        case ["--version" | "version"]:
            print(next((each.version for each in distributions(name="quotaboard")), "unknown"))
        case ["help", name]:
            _load(name).print_help("quotaboard", name)
        case [name, *rest]:
            _run(name, rest)


def _list_commands() -> None:
    print("usage: quotaboard COMMAND [--help]\n")
    for name in sorted(name for name, app in get_commands().items() if app == "dashboard"):
        print(f"  {name:<24}{_load(name).help.partition('. ')[0].strip().rstrip('.')}")


def _load(name: str) -> BaseCommand:
    if name not in get_commands():
        raise Refusal(f"There is no command {name!r}; `quotaboard help` lists them.")
    command = load_command_class(get_commands()[name], name)
    command.suppressed_base_arguments = DJANGO_OPTIONS
    command.requires_system_checks = []  # they import every page; CI runs them
    return command


def _run(name: str, arguments: list[str]) -> None:
    from accounts import audit  # these need Django set up
    from dashboard.runtime.startup import ready_database

    command = _load(name)
    command._called_from_command_line = True  # type: ignore[attr-defined]
    options = vars(command.create_parser("quotaboard", name).parse_args(arguments))
    options["skip_checks"] = True  # which some of Django's commands read for themselves
    if name == "makemigrations":  # or it would look for a database to compare histories with
        db.connection.settings_dict["ENGINE"] = "django.db.backends.dummy"
    needs_database = getattr(
        command, "needs_database", name not in DJANGO_COMMANDS_WITHOUT_DATABASE
    )
    with ready_database() if needs_database else nullcontext(), audit.as_command(name):
        command.execute(*options.pop("args", ()), **options)


def _leave_in_order(number: int, _frame: object) -> NoReturn:
    sys.exit(128 + number)


def _refuse(message: str, code: int = 1) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(code)
