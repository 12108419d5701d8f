"""File names and arguments are UTF-8 in a store, whatever the locale."""

import os
import sys


def restart_in_utf8_mode_if_needed() -> None:
    """Python fixes their encoding as it starts. On Windows and macOS it is always UTF-8."""
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
