"""Times the sparse normal equations of SciPy for peers_sparse.cpp, from CSR and from CSC."""

from functools import partial

import numpy as np
import python_peer as peer
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import spmatrix


def fit(x: spmatrix, y: peer.Array, ridge: float) -> peer.Array:
    """The slopes. The intercept is taken out of the sums, so that x stays sparse."""
    means = (x.T @ np.ones(len(y))) / len(y)
    gram = (x.T @ x).toarray()
    gram -= np.outer(len(y) * means, means)
    gram.flat[:: len(means) + 1] += ridge
    factor = cho_factor(gram, overwrite_a=True, check_finite=False)
    slopes: peer.Array = cho_solve(factor, x.T @ (y - y.mean()), check_finite=False)
    return slopes


def main() -> None:
    x, y, ridge = peer.sparse("X"), peer.vector("y"), peer.number("ridge")
    by_rows, slopes = peer.best_time(partial(fit, x, y, ridge))
    by_columns, _ = peer.best_time(partial(fit, x.tocsc(), y, ridge))
    peer.answer(csr=by_rows, csc=by_columns, slopes=slopes)


if __name__ == "__main__":
    main()
