"""The settings and results of Silva's chapter 8, as printed. Each list follows SETS."""

from typing import NamedTuple

from common import THESIS_SETS

from orangecontrib.swarmsvm import kernels

SYNTHETIC = {"checkerboard": 1000, "spirals": 500, "threenorm": 500}  # and their rows
SETS = (*SYNTHETIC, *THESIS_SETS)


def numbers(text: str) -> list[float]:
    return [float(word) for word in text.split()]


class Experiment(NamedTuple):
    """One kernel's section. Her classical trainer is mySVM; ours is `decomposition`."""

    title: str
    tables: tuple[str, str, str, str]  # errors, t-tests, dual values, and the figures
    kernels: list[kernels.Kernel]
    is_scaled: bool
    iterations: tuple[int, int]  # on the synthetic sets and on the others
    errors: dict[str, str]
    anova: str
    t_tests: dict[str, str]  # for the sets that she tests: p of each pair, row by row
    duals: dict[str, str]


# Table 8.1's σ multiplies the squared distance. Where the scan has a plain slip (952.0 for 252.0,
# 298.3 for 228.3, 205 for 29.5), the value that fits its row and the text is given.
RBF = Experiment(
    "RBF",
    ("8.2", "8.3 to 8.5", "8.6", "8.1 and 8.2"),
    [kernels.RBF(gamma) for gamma in numbers("100 100 1 0.001 0.1 0.1 1 0.1 0.1 0.1")],
    True,
    (500, 500),
    {
        "classical": "5.6 0.2 14.6 16.8 22.8 6.3 29.3 25.3 7.8 14.4",
        "LIBSVM": "5.6 0.2 13.6 14.5 23.2 6.0 30.2 26.2 7.3 14.5",
        "es": "5.9 0.6 13.2 13.8 23.3 8.3 28.1 26.0 8.8 12.3",
        "pso": "6.9 3.8 12.8 13.3 28.4 22.6 30.1 22.0 11.8 15.2",
        "sppo": "5.9 0.4 14.4 14.4 23.4 6.8 27.8 24.0 8.6 14.3",
    },
    "0.737 0 0.943 0.465 0.045 0 0.879 0.939 0.085 0.729",
    {
        "spirals": "1 0.423 0 0.556 0.423 0 0.556 0 0.639 0",
        "diabetes": "0.824 0.776 0.011 0.775 0.948 0.023 0.923 0.030 0.969 0.056",
        "ionosphere": "0.839 0.363 0 0.758 0.194 0 0.604 0 0.461 0",
    },
    {
        "es": "116.0 102.6 134.5 330.3 252.0 58.8 197.0 47.6 127.4 67.1",
        "pso": "-46.7 80.0 94.5 275.5 -192.2 -182.1 147.5 40.7 90.1 49.7",
        "sppo": "159.1 102.4 139.8 369.5 369.0 76.0 228.3 51.4 129.9 71.1",
    },
)
EPANECHNIKOV = Experiment(
    "Epanechnikov",
    ("8.8", "8.9 and 8.10", "8.11", "8.3 and 8.4"),
    list(
        map(
            kernels.Epanechnikov,
            numbers("0.92 0.12 61.60 564.62 220.51 2.44 61.59 241.63 63.12 61.63"),
            numbers("6.54 3.84 9.38 0.65 4.87 7.48 6.90 7.42 6.93 6.90"),
        )
    ),
    True,
    (150, 100),
    {
        "classical": "6.5 7.2 14.0 14.2 24.2 26.3 42.1 28.2 7.8 12.4",
        "es": "8.5 13.6 15.2 13.3 26.9 25.9 36.8 22.5 11.3 12.9",
        "sppo": "7.8 7.8 14.0 13.8 25.3 15.7 35.4 19.5 8.7 12.5",
    },
    "0.352 0.280 0.832 0.925 0.298 0 0.042 0.156 0.087 0.989",
    {"ionosphere": "0.905 0 0", "liver": "0.047 0 0.591"},
    {
        "es": "-303.6 163.5 24.5 253.4 -114.4 81.1 180.1 49.0 101.8 50.5",
        "sppo": "51.5 188.4 133.7 300.8 296.1 100.1 228.9 58.5 117.4 61.8",
    },
)
# With tanh(a·x·z + b), where equation 8.3 prints −b. Table 8.17's signs are as scanned.
SIGMOID = Experiment(
    "Sigmoid",
    ("8.13", "8.14 to 8.16", "8.17", "8.5 and 8.6"),
    list(
        map(
            kernels.Sigmoid,
            numbers("1.258 1.119 0.110 0.378 0.616 0.132 0.116 0.120 0.006 0.025"),
            numbers("1.452 -1.737 1.746 -1.894 -0.065 -0.318 0.770 0.786 0.197 0.752"),
        )
    ),
    True,
    (50, 30),
    {
        "classical": "48.3 51.6 16.6 22.2 38.7 19.9 42.1 26.7 24.5 33.0",
        "es": "48.5 50.0 16.8 14.5 30.5 25.9 41.8 28.0 29.9 28.5",
        "sppo": "48.0 49.8 17.0 14.1 27.2 12.8 40.9 21.8 25.6 26.4",
    },
    "0.976 0.819 0.988 0 0 0 0.769 0.588 0.112 0.362",
    {"credit": "0.001 0.001 0.816", "diabetes": "0 0 0.232", "ionosphere": "0.020 0.007 0"},
    {
        "es": "1086.6 1262.9 231.8 7170.3 2119.7 -557.3 168.4 42.1 181.3 98.4",
        "sppo": "1736.8 4334.9 261.7 -4843.0 -682.0 -175.7 187.4 49.4 204.5 113.0",
    },
)
MANHATTAN = Experiment(
    "Manhattan distance in an RBF",
    ("8.19", "8.20 to 8.22", "8.23", "8.7 and 8.8"),
    [
        kernels.DistanceSubstitution("manhattan", gamma)
        for gamma in numbers("0.006 9.684 0.018 0.002 0.001 0.247 0.052 0.002 0.187 0.063")
    ],
    False,
    (300, 200),
    {
        "classical": "4.5 48.6 20.4 30.3 29.3 32.8 40.6 30.2 45.6 12.0",
        "es": "5.8 49.2 15.0 30.0 29.7 15.7 37.7 27.0 43.5 11.0",
        "sppo": "4.7 48.8 14.0 29.5 27.6 12.4 36.3 28.5 43.5 11.5",
    },
    "0.508 0.280 0.019 0.932 0.618 0 0.041 0.862 0.103 0.943",
    {"threenorm": "0.015 0.016 0.692", "ionosphere": "0 0 0.375", "liver": "0.075 0.020 0.435"},
    {
        "es": "45.6 411.5 202.3 235.0 211.7 105.5 147.0 40.9 199.6 57.4",
        "sppo": "135.9 443.9 209.2 269.6 269.8 117.8 159.5 43.3 218.5 59.8",
    },
)
EXPERIMENTS = {e.title: e for e in (RBF, EPANECHNIKOV, SIGMOID, MANHATTAN)}

# The two-level swarm's accuracies, with C held at 1 and with C searched.
TWO_LEVEL = {
    "8.24": "95.10 99.80 87.80 86.66 78.39 95.46 72.99 81.25 93.89 91.36",
    "8.25": "94.60 99.80 87.80 86.39 76.96 96.00 72.68 80.75 94.73 90.36",
}
