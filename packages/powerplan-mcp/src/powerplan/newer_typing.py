"""What `typing` has from Python 3.11 on. Its backport is slow to import."""

import sys

if sys.version_info >= (3, 11):
    from typing import NotRequired, Required, dataclass_transform
else:
    from typing_extensions import NotRequired, Required, dataclass_transform

__all__ = ["NotRequired", "Required", "dataclass_transform"]
