"""The usual names of files that hold secrets. No tool commits a new one unasked."""

from fnmatch import fnmatchcase

_NAMES = (
    *(".env", ".env.*", "*.env", ".envrc"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*"),
    *(".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials"),
    *(
        "client_secret*.json",
        "service[-_]account*.json",
        "kubeconfig",
        "*.tfstate",
        "*.tfstate.*",
        "*.tfvars",
    ),
)
_STEMS = ("credentials", "secret", "secrets")
_DATA_ENDINGS = ("", "json", "yaml", "yml", "toml", "ini", "cfg", "conf", "txt", "csv", "properties")
"""`credentials.json` is a secret. `credentials.py` is code."""
_FOLDERS = (".ssh", ".aws", ".gnupg")
_HARMLESS = (".md", ".example", ".sample", ".template")


def is_secret(path: str) -> bool:
    """`path` is relative, with forward slashes."""
    *folders, name = path.lower().split("/")
    if name.endswith(_HARMLESS):
        return False
    stem, _, ending = name.lstrip(".").partition(".")
    return (
        (stem in _STEMS and ending in _DATA_ENDINGS)
        or any(folder in _FOLDERS for folder in folders)
        or any(fnmatchcase(name, pattern) for pattern in _NAMES)
    )


def as_gitignore() -> str:
    """The same rule as patterns, for where git itself must pass over these files."""
    endings = [f".{ending}" if ending else "" for ending in _DATA_ENDINGS]
    data_files = (f"{dot}{stem}{ending}" for dot in ("", ".") for stem in _STEMS for ending in endings)
    folders = (f"**/{folder}/**" for folder in _FOLDERS)
    harmless = (f"!*{ending}" for ending in _HARMLESS)
    return "".join(f"{pattern}\n" for pattern in (*_NAMES, *data_files, *folders, *harmless))
