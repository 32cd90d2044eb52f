"""A script's half of python_peer.hpp: what the benchmark gave, a clock, and the way to answer."""

import math
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix

Array: TypeAlias = NDArray[np.float64]

FOLDER = Path(os.environ["PLUMBLINE_EXCHANGE"])


def _integers(file: str) -> NDArray[np.intc]:
    return np.fromfile(FOLDER / file, dtype=np.intc)


def vector(name: str) -> Array:
    return np.fromfile(FOLDER / f"{name}.values")


def number(name: str) -> float:
    return float(vector(name)[0])


def dense(name: str) -> Array:
    """A matrix that was given dense, in C order."""
    return vector(name).reshape(_integers(f"{name}.shape"))


def sparse(name: str) -> csr_matrix:
    """A matrix that was given sparse."""
    parts = (vector(name), _integers(f"{name}.indices"), _integers(f"{name}.starts"))
    return csr_matrix(parts, shape=tuple(_integers(f"{name}.shape")))


def best_time(work: Callable[[], Any], budget: float = 0.3) -> tuple[float, Any]:
    """The least seconds of the runs that start within the budget, and the last result."""
    best = math.inf
    deadline = time.perf_counter() + budget
    while True:
        start = time.perf_counter()
        result = work()
        end = time.perf_counter()
        best = min(best, end - start)
        if end >= deadline:
            return best, result


def answer(**named: ArrayLike) -> None:
    """Numbers or arrays for the benchmark, which gets each flattened in C order."""
    for name, values in named.items():
        np.asarray(values, dtype=np.float64).tofile(FOLDER / "answers" / name)
