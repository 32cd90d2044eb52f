"""Times oneDAL for peers_svm.cpp: onedal_svm.py svc|svr. Every stride-th row is predicted."""

import sys

import numpy as np
import python_peer as peer
from sklearnex import config_context
from sklearnex.svm import SVC, SVR


def main(kind: str) -> None:
    rows = peer.dense("X")
    labels = peer.vector("y")
    queries = np.ascontiguousarray(rows[:: int(peer.number("stride"))])
    settings = {"C": peer.number("C"), "gamma": peer.number("gamma"), "tol": 1e-3}
    model = SVR(epsilon=0.1) if kind == "svr" else SVC()
    model.set_params(cache_size=1024, **settings)
    model.fit(rows[::53], labels[::53])  # Loads the library and starts its threads.

    training, _ = peer.best_time(lambda: model.fit(rows, labels), budget=0)
    if not hasattr(model, "_onedal_estimator"):
        sys.exit("scikit-learn ran in place of oneDAL")
    batch, predicted = peer.best_time(lambda: model.predict(queries), budget=0)
    peer.answer(training=training, batch=batch, predicted=predicted)


if __name__ == "__main__":
    with config_context(allow_sklearn_after_onedal=False):
        main(sys.argv[1])
