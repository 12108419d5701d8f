"""`powerplan board`."""

import sys
import webbrowser
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from threading import Thread

from planwork_core.discovery import Surroundings
from powerplan.board.page import write_board
from powerplan.board.plans import first_with_work
from powerplan.board.server import BoardServer
from powerplan.cli.common import Commands, new_command, plan_file, print_result
from powerplan.errors import Ambiguous
from powerplan.storage.locate import locate
from powerplan.storage.places import Located


def add_commands(commands: Commands) -> None:
    summary = "show progress, claims and dependencies on a read-only page that follows the plan"
    parser = new_command(commands, "board", summary, _run)
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--port", type=int, help="on 127.0.0.1 (default: 7526, or a free one if that is taken)"
    )
    where.add_argument("--output", "-o", type=Path, metavar="FILE", help="write one HTML file, and exit")
    parser.add_argument("--open", action="store_true", help="open the page in your browser")


def _run(args: Namespace) -> None:
    if args.output:
        output = args.output.expanduser().absolute()
        write_board(plan_file(args), output)
        _announce(args, output.as_uri(), f"Wrote {output}")
    else:
        file = plan_file(args, _locate_any)
        with BoardServer(file, args.port) as server, suppress(KeyboardInterrupt):
            _announce(args, server.url, f"Following {file.location}; Ctrl+C stops.", server.url)
            server.serve_forever()


def _locate_any(surroundings: Surroundings) -> Located:
    try:
        return locate(surroundings)
    except Ambiguous:
        if first := first_with_work(surroundings.cwd):
            return Located(first, "This project has several plans. Choose among them on the page.")
        raise


def _announce(args: Namespace, url: str, *lines: str) -> None:
    print_result(args, {"success": True, "url": url}, lines)
    sys.stdout.flush()
    if args.open:
        # A terminal browser returns only when it is closed, and needs the server meanwhile.
        Thread(target=webbrowser.open, args=(url,)).start()
