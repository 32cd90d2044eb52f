"""Times oneDAL's classifier for peers_svm.cpp: onedal_svm.py FILE FEATURES C GAMMA STRIDE.

FILE holds rows of doubles, each the features and then the label. Every STRIDE-th row is predicted.
The output is the seconds to train, the seconds to predict, and then the predicted labels.
"""

import sys
import time

import numpy as np
from sklearnex import config_context
from sklearnex.svm import SVC


def main(path: str, features: int, cost: float, gamma: float, stride: int) -> None:
    table = np.fromfile(path).reshape(-1, features + 1)
    rows = np.ascontiguousarray(table[:, :-1])
    labels = np.ascontiguousarray(table[:, -1])
    queries = np.ascontiguousarray(rows[::stride])
    model = SVC(C=cost, gamma=gamma, tol=1e-3, cache_size=1024)
    model.fit(rows[::50], labels[::50])  # Loads the library and starts its threads.

    start = time.perf_counter()
    model.fit(rows, labels)
    training = time.perf_counter() - start
    if not hasattr(model, "_onedal_estimator"):
        sys.exit("scikit-learn ran in place of oneDAL")
    start = time.perf_counter()
    predicted = model.predict(queries)
    print(training, time.perf_counter() - start, *predicted)


if __name__ == "__main__":
    with config_context(allow_sklearn_after_onedal=False):
        main(
            sys.argv[1],
            int(sys.argv[2]),
            float(sys.argv[3]),
            float(sys.argv[4]),
            int(sys.argv[5]),
        )
