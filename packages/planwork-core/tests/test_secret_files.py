from harness.programs import git, git_project, run
from planwork_core.secret_files import as_gitignore, is_secret

SECRET = [
    ".env",
    "api/.env.local",
    "Server.PEM",
    "Credentials.json",
    ".secrets",
    "config/secrets.prod.yaml",
    "secrets/db_password.txt",
    "secrets/db_password",
    "service-account-1.json",
    "deploy/.kube/config",
]
HARMLESS = [".env.example", "SECRETS.MD", "credentials.py", "secrets.test.ts", "secretary.json", "keys.txt"]


def test_the_rule_and_its_patterns_for_git_agree(tmp_path):
    assert [path for path in SECRET + HARMLESS if is_secret(path)] == SECRET
    git(git_project(tmp_path), "config", "core.ignoreCase", "false")
    (tmp_path / ".gitignore").write_text(as_gitignore())
    assert run("git", "check-ignore", *SECRET, *HARMLESS, cwd=tmp_path).stdout.splitlines() == SECRET


def test_code_in_a_folder_called_secrets_is_no_secret():
    assert not is_secret("src/secrets/manager.py")
