"""The `hts` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import hts
from hts.cli import convert, evaluate, export, spot, synth

COMMANDS = {"spot": spot, "eval": evaluate, "convert": convert, "export": export, "synth": synth}


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """So that partial files are removed. Only the main thread gets signals."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="hts", description=hts.__doc__)
    parser.add_argument("--version", action="version", version=f"hts {hts.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    args = parser.parse_args(arguments)
    try:
        with _unwinding_on_sigterm():
            return int(COMMANDS[args.command].run(args))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or flushing at exit would complain.
        return 141
    except KeyboardInterrupt:
        return 130
    except ModuleNotFoundError as error:
        extra = {"synth": "synth", "convert": "convert"}.get(args.command, "torch")
        print(f"hts: {args.command} needs {error.name}: install HTS with its [{extra}] extra", file=sys.stderr)
    except (hts.Error, OSError) as error:
        print(f"hts: {error}", file=sys.stderr)
    return 1
