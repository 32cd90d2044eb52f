"""Times scikit-learn's RidgeCV, which finds leave-one-out errors, for peers_spectra.cpp."""

from functools import partial

import python_peer as peer
from sklearn.linear_model import RidgeCV


def main() -> None:
    x, y, ridges = peer.dense("X"), peer.vector("y"), peer.vector("ridges")
    seconds, fit = peer.best_time(partial(RidgeCV(alphas=ridges).fit, x, y), budget=1)
    peer.answer(seconds=seconds, slopes=fit.coef_, loo_error=-fit.best_score_)


if __name__ == "__main__":
    main()
