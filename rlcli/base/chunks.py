"""Large state that is saved in pieces, so that a checkpoint writes only those that have changed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Chunk:
    # Within one run, the same place and version always mean the same content.
    version: int
    read: Callable[[], dict[str, np.ndarray]]
