"""Running git, and reading its refs."""

from planwork_core.git.command import MISSING, TIMED_OUT, Answer, Git, GitReader, clean_environment

__all__ = ["MISSING", "TIMED_OUT", "Answer", "Git", "GitReader", "clean_environment"]
