"""Running git, and reading its refs."""

from planwork_core.git.command import TIMED_OUT, Answer, Git, clean_environment

__all__ = ["TIMED_OUT", "Answer", "Git", "clean_environment"]
