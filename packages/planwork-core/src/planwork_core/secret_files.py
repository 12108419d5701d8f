"""The usual names of files that hold secrets, in any letter case. No tool commits a new one unasked."""

from fnmatch import fnmatchcase

_ENVIRONMENTS = (".env", ".env.*", "*.env", ".envrc", ".dev.vars")
_KEY_STORES = ("*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx")
_SSH_KEYS = ("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*")
_LOGINS = (".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials")
_CLOUD_ACCOUNTS = ("client_secret*.json", "service?account*.json", "kubeconfig", ".vault-token")
_TERRAFORM = ("*.tfstate", "*.tfstate.*", "*.tfvars")
_NAMES = _ENVIRONMENTS + _KEY_STORES + _SSH_KEYS + _LOGINS + _CLOUD_ACCOUNTS + _TERRAFORM
_FOLDERS = (".ssh", ".aws", ".gnupg", ".kube")

# `credentials.json`, `secrets.prod.yaml` and `secrets/db.txt` are secrets. `credentials.py` is code.
_TELLING_WORDS = ("credentials", "secret", "secrets", ".credentials", ".secret", ".secrets")
_DATA_ENDINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".txt", ".csv", ".properties")

_HARMLESS_ENDINGS = (".md", ".example", ".sample", ".template")
_IN_ANY_CASE = {code: f"[{chr(code)}{chr(code).upper()}]" for code in range(ord("a"), ord("z") + 1)}


def is_secret(path: str) -> bool:
    """`path` is relative, with forward slashes."""
    *folders, name = path.lower().split("/")
    if name.endswith(_HARMLESS_ENDINGS):
        return False
    is_data = name.endswith(_DATA_ENDINGS) or "." not in name
    return (
        any(fnmatchcase(name, pattern) for pattern in _name_patterns())
        or any(folder in _FOLDERS for folder in folders)
        or (is_data and any(folder in _TELLING_WORDS for folder in folders))
    )


def as_gitignore() -> str:
    """Patterns for all that `is_secret` names. They also match folders, so git holds back a little more."""
    folders = [f"**/{folder}/**" for folder in _FOLDERS]
    harmless = [f"!*{ending}" for ending in _HARMLESS_ENDINGS]
    text = "".join(f"{pattern}\n" for pattern in _name_patterns() + folders + harmless)
    return text.translate(_IN_ANY_CASE)


def _name_patterns() -> list[str]:
    data_files = [f"{word}.*{ending[1:]}" for word in _TELLING_WORDS for ending in _DATA_ENDINGS]
    return [*_NAMES, *_TELLING_WORDS, *data_files]
