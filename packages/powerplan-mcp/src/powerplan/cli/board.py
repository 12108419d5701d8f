"""`powerplan board`. Only its parser loads until it is run."""

from __future__ import annotations

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from planwork_core.console import print_json
from planwork_core.discovery import Surroundings
from powerplan.cli.plan_option import add_plan_option
from powerplan.errors import Ambiguous
from powerplan.storage.locate import locate
from powerplan.storage.places import PLAN_VARIABLE, Located
from powerplan.storage.plan_file import PlanFile

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace, _SubParsersAction


def add_commands(subparsers: _SubParsersAction[ArgumentParser]) -> None:
    summary = "show progress, claims and dependencies on a read-only page that follows the plan"
    parser = subparsers.add_parser("board", help=summary, description=summary)
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--port", type=int, help="on 127.0.0.1 (default: 7526, or a free one if that is taken)"
    )
    where.add_argument("--output", "-o", type=Path, metavar="FILE", help="write one HTML file, and exit")
    parser.add_argument("--open", action="store_true", help="open the page in your browser")
    add_plan_option(parser)
    parser.add_argument("--json", action="store_true", help="print the address as JSON")
    parser.set_defaults(run=_run)


def _run(args: Namespace) -> None:
    found = _located(args)
    if found.notice:
        print(f"note: {found.notice}", file=sys.stderr)
    file = PlanFile(found.path)
    if args.output:
        from powerplan.board.page import write_board

        output = args.output.expanduser().absolute()
        write_board(file, output)
        _announce(args, output.as_uri(), f"Wrote {output}")
    else:
        from powerplan.board.server import BoardServer

        with BoardServer(file, args.port) as server, suppress(KeyboardInterrupt):
            _announce(args, server.url, f"Following {file.location}; Ctrl+C stops.\n{server.url}")
            server.serve_forever()


def _located(args: Namespace) -> Located:
    try:
        return locate(Surroundings.of_process(PLAN_VARIABLE, args.plan))
    except Ambiguous:
        from powerplan.board.project import first_with_work

        first = None if args.output else first_with_work(Path.cwd())
        if first is None:
            raise
        return Located(first, "This project has several plans. Choose among them on the page.")


def _announce(args: Namespace, url: str, message: str) -> None:
    if args.json:
        print_json({"success": True, "url": url})
    else:
        print(message)
    sys.stdout.flush()
    if args.open:
        import webbrowser
        from threading import Thread

        # A terminal browser returns only when it is closed, and needs the server meanwhile.
        Thread(target=webbrowser.open, args=(url,)).start()
