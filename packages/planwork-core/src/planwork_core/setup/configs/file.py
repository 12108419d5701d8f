"""A config file on disk: locked, backed up, replaced atomically, and put back as it was."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

from planwork_core.errors import PlanworkError
from planwork_core.files import locked, replace_file
from planwork_core.setup.configs.editing import Data, Syntax, rewritten

MAX_CONFIG_BYTES = 100_000_000

_NO_FILE = b"(there was no file)\n"


class BadConfig(PlanworkError):
    """A client's file cannot be read or changed. It is left as it is."""


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    syntax: Syntax

    @property
    def backups(self) -> Path:
        return self.path.parent / ".planwork-backups"

    def read(self) -> Data:
        return self._parsed(self._bytes())

    def section(self, data: Data, key: str) -> Data:
        """The table under this key, made if it is missing."""
        if data.get(key) is None:
            data[key] = {}
        return self.existing_section(data, key)

    def existing_section(self, data: Data, *keys: str) -> Data:
        """The table under these keys. If it is missing, an empty one that is no part of `data`."""
        for depth, key in enumerate(keys, 1):
            if data.get(key) is None:
                return {}
            data = data[key]
            if not isinstance(data, dict):
                raise self._refusal(f"{'.'.join(keys[:depth])} should hold named entries")
        return data

    def install(self, owner: str, add: Callable[[Data], None], installed: Callable[[Data], bool]) -> bool:
        """Apply `add`, and say whether it changed anything."""
        if self._changed(self._bytes(), add) is None:
            return False
        with self._editing() as old:
            new = self._changed(old, add)
            if new is None:
                return False
            point = self.restore_point(owner)
            # An update of our own entry keeps the point from before the first install.
            if not (point.exists() and installed(self._parsed(old))):
                replace_file(point, _NO_FILE if old is None else old, new_mode=0o600)
            self._write(old, new)
        return True

    def uninstall(self, owner: str, restore: Callable[[Data, Data], None]) -> bool:
        """Apply `restore(data, data before the install)`, and say whether it changed anything."""
        point = self.restore_point(owner)
        saved = point.read_bytes() if point.exists() else _NO_FILE
        original = None if saved == _NO_FILE else saved

        def change(data: Data) -> None:
            restore(data, self._parsed(original))

        if self._changed(self._bytes(), change) is None:
            return False
        with self._editing() as old:
            new = self._changed(old, change)
            if new is None:
                return False
            has_the_same_data = self._parsed(new) == self._parsed(original)
            # Nor has a comment or the layout changed, if installing again gives the present bytes.
            if has_the_same_data and self._rewritten(original, self._parsed(old)) == old:
                new = original
            elif new.strip() in (b"", b"{}"):
                new = None
            if new is None and self.path.is_symlink():
                new = b""  # The link is the user's, so it stays.
            self._write(old, new)
        return True

    def restore_point(self, owner: str) -> Path:
        return self.backups / f"{self.path.name}.before-{owner}"

    @contextmanager
    def _editing(self) -> Iterator[bytes | None]:
        # A cloned project can bring this folder, with links that would send our writes anywhere.
        for path in (self.backups, *self.backups.glob("*")):
            if path.is_symlink():
                raise BadConfig(f"{path} is a link, so no backup can go there.", "Remove it and try again.")
        self.backups.mkdir(parents=True, exist_ok=True)
        # Configs hold secrets, and a rule that ignores one would not cover its copies.
        (self.backups / ".gitignore").write_text("*\n", encoding="utf-8")
        with locked(self.backups / "lock"):
            yield self._bytes()

    def _write(self, old: bytes | None, new: bytes | None) -> None:
        def still_the_same() -> None:
            if self._bytes() != old:
                raise BadConfig(f"Another program has just changed {self.path}.", "Run the command again.")

        if old is not None:
            replace_file(self.backups / f"{self.path.name}.bak", old, new_mode=0o600)
        if new is None:
            still_the_same()
            self.path.unlink()
        else:
            replace_file(self.path, new, last_check=still_the_same, new_mode=0o600)

    def _bytes(self) -> bytes | None:
        if not self.path.exists():
            return None
        if self.path.stat().st_size > MAX_CONFIG_BYTES:
            raise self._refusal(f"it is over {MAX_CONFIG_BYTES:,} bytes")
        return self.path.read_bytes()

    def _changed(self, content: bytes | None, change: Callable[[Data], None]) -> bytes | None:
        data = self._parsed(content)
        with self._refusing():
            wanted = deepcopy(data)
        change(wanted)
        return None if wanted == data else self._rewritten(content, wanted)

    def _parsed(self, content: bytes | None) -> Data:
        with self._refusing():
            return self.syntax.parse((content or b"").decode("utf-8-sig"))

    def _rewritten(self, content: bytes | None, wanted: Data) -> bytes:
        with self._refusing():
            return rewritten(self.syntax, (content or b"").decode(), wanted).encode()

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError:
            raise self._refusal("it is not saved as UTF-8") from None
        except RecursionError:
            raise self._refusal("it is nested too deeply") from None
        except ValueError as error:
            raise self._refusal(str(error)) from None

    def _refusal(self, cause: str) -> BadConfig:
        return BadConfig(
            f"Cannot use {self.path}: {cause}.",
            "Nothing was changed. Correct the file and try again, or add the entry from --print by hand.",
        )
