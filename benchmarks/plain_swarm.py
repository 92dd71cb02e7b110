"""The published predator-prey trainer in plain NumPy, one particle at a time: the yardstick."""

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel


def plain_predator_prey(X: np.ndarray, y: np.ndarray, gamma: float, seed: int = 0) -> float:
    """The best dual value after 500 iterations of 18 particles, with C = 1."""
    rng, signs, size = np.random.default_rng(seed), np.where(y == y.max(), 1.0, -1.0), len(y)
    Q = rbf_kernel(X, gamma=gamma) * np.outer(signs, signs)
    x, v = rng.random((19, size)), rng.uniform(-1, 1, (19, size))  # the last is the predator
    bests = x[:18].copy()
    values = np.array([a.sum() - a @ Q @ a / 2 for a in bests])

    def offer(member: int, point: np.ndarray) -> bool:
        value = point.sum() - point @ Q @ point / 2
        better = value > values[member]
        if better:
            bests[member], values[member] = point, value
        return better

    sigma, successes = 0.1, 0
    for iteration in range(1, 501):
        inertia, leader = 0.4 - 0.2 * iteration / 500, values.argmax()
        point, d = bests[leader].copy(), rng.integers(size)
        point[d] = np.clip(point[d] + sigma * rng.normal(), 0, 1)
        successes += offer(leader, point)
        if iteration % 100 == 0:
            sigma, successes = sigma * 2.0 ** np.sign(successes - 20), 0
        second = values.argsort()[-2]
        point = bests[second].copy()
        point[rng.integers(size)] = rng.random() < 0.2
        offer(second, point)
        for i in range(19):
            leader = values.argmax()
            own = bests[i] if i < 18 else x[leader]
            v[i] = inertia * v[i] + 1.6 * (
                rng.random(size) * (own - x[i]) + rng.random(size) * (bests[leader] - x[i])
            )
            if i < 18:
                scared = rng.random(size) < 0.0008 * np.exp(-np.abs(x[i] - x[18]))
                v[i] = np.clip(v[i] + scared * rng.uniform(-1, 1, size), -1, 1)
            x[i] = np.clip(x[i] + v[i], 0, 1)
            if i < 18:
                offer(i, x[i])
    return float(values.max())
