"""Changing a client's config file as data, while its text keeps everything else."""

from planwork_core.setup.configs.editing import Data, Syntax
from planwork_core.setup.configs.file import BadConfig, ConfigFile

__all__ = ["BadConfig", "ConfigFile", "Data", "Syntax"]
