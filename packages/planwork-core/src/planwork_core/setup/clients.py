"""Where each client keeps its settings, and in what form."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from planwork_core.errors import InvalidArgument
from planwork_core.setup.configs import ConfigFile, Syntax
from planwork_core.setup.configs.json_text import JsonSyntax
from planwork_core.setup.configs.toml_text import TomlSyntax


@dataclass(frozen=True)
class Client:
    name: str
    user_file: Path
    project_file: Path | None
    syntax: Syntax
    servers_key: str = "mcpServers"
    entry_defaults: Mapping[str, object] = field(default_factory=dict)
    prefers_project: bool = True
    """Without a scope, use the project's file if it exists."""
    folders: Mapping[str, Path] = field(default_factory=dict)
    """By scope, the folder that holds `skills/` and `hooks_file`."""
    hooks_file: str = ""
    uses_cmd: bool = False
    """On Windows it runs hooks in cmd or PowerShell, rather than in Git Bash or PowerShell."""
    forwarding_key: str = ""
    """If it gives a server few of its environment variables: the key of the entry that names more."""
    workspace_placeholder: str = ""
    """What it replaces with the open folder in an entry's `env`, if that is harmless with none open."""

    def server_config(self, scope: str | None) -> ConfigFile:
        if scope is None and self.prefers_project and self.project_file and self.project_file.exists():
            scope = "project"
        if scope != "project":
            return ConfigFile(self.user_file, self.syntax)
        if self.project_file is None:
            raise InvalidArgument(f"{self.name} has no project settings.", "Use --scope user.")
        return ConfigFile(self.project_file, self.syntax)

    def hook_config(self, scope: str | None) -> ConfigFile:
        return ConfigFile(self.folders[scope or "user"] / self.hooks_file, JsonSyntax())

    def server_configs(self) -> dict[str, ConfigFile]:
        """By scope. In the home folder, the project's file may be the user's."""
        configs = {"user": self.server_config("user")}
        if self.project_file not in (None, self.user_file):
            configs["project"] = self.server_config("project")
        return configs

    def hook_configs(self) -> dict[str, ConfigFile]:
        return {
            scope: self.hook_config(scope)
            for scope, folder in self.folders.items()
            if scope == "user" or folder != self.folders["user"]
        }

    def is_for_the_project(self, config: ConfigFile) -> bool:
        return config in (self.server_configs().get("project"), self.hook_configs().get("project"))

    def skills_folder(self, scope: str | None) -> Path:
        return self.folders[scope or "user"] / "skills"


def known_clients(project: Path, home: Path, environment: Mapping[str, str]) -> dict[str, Client]:
    def folder(variable: str, default: Path) -> Path:
        return Path(environment.get(variable) or default)

    if sys.platform == "win32":
        applications = folder("APPDATA", home / "AppData/Roaming")
    elif sys.platform == "darwin":
        applications = home / "Library/Application Support"
    else:
        applications = folder("XDG_CONFIG_HOME", home / ".config")
    # The Windows Store build of Claude Desktop sees a private copy of APPDATA.
    packaged = folder("LOCALAPPDATA", home / "AppData/Local").glob(
        "Packages/Claude_*/LocalCache/Roaming/Claude"
    )
    desktop = next(packaged, applications / "Claude")
    codex = folder("CODEX_HOME", home / ".codex")
    stdio = {"type": "stdio"}
    patient = {"startup_timeout_sec": 60}
    lenient = JsonSyntax(comments=True, trailing_commas=True)
    clients = (
        Client(
            "claude",
            folder("CLAUDE_CONFIG_DIR", home) / ".claude.json",
            project / ".mcp.json",
            JsonSyntax(),
            entry_defaults=stdio,
            folders={"user": folder("CLAUDE_CONFIG_DIR", home / ".claude"), "project": project / ".claude"},
            hooks_file="settings.json",
        ),
        Client("claude-desktop", desktop / "claude_desktop_config.json", None, JsonSyntax()),
        Client(
            "cursor",
            home / ".cursor/mcp.json",
            project / ".cursor/mcp.json",
            lenient,
            entry_defaults=stdio,
            workspace_placeholder="${workspaceFolder}",
        ),
        Client(
            "codex",
            codex / "config.toml",
            project / ".codex/config.toml",
            TomlSyntax(),
            servers_key="mcp_servers",
            entry_defaults=patient,
            prefers_project=False,
            folders={"user": codex, "project": project / ".codex"},
            hooks_file="hooks.json",
            uses_cmd=True,
            forwarding_key="env_vars",
        ),
        Client(
            "grok",
            folder("GROK_HOME", home / ".grok") / "config.toml",
            project / ".grok/config.toml",
            TomlSyntax(),
            servers_key="mcp_servers",
            entry_defaults=patient,
        ),
        Client(
            "vscode",
            applications / "Code/User/mcp.json",
            project / ".vscode/mcp.json",
            lenient,
            servers_key="servers",
            entry_defaults=stdio,
        ),
        Client(
            "gemini",
            folder("GEMINI_CLI_HOME", home) / ".gemini/settings.json",
            project / ".gemini/settings.json",
            JsonSyntax(comments=True),
        ),
    )
    return {client.name: client for client in clients}
