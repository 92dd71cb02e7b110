"""Generated tables like those that analysts bring, each with one lesson in it."""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from scipy.special import expit

from ..base.arrays import Array

VISITS = 6  # of each patient


def _number(name: str, values: Array, decimals: int = 0) -> tuple[ContinuousVariable, Array]:
    return ContinuousVariable(name, number_of_decimals=decimals), values.round(decimals)


def _table(name: str, *columns: tuple[ContinuousVariable | DiscreteVariable, Array]) -> Table:
    """The last column is the target."""
    *features, (target, y) = columns
    X = np.column_stack([values for _, values in features]).astype(float)
    table = Table.from_numpy(Domain([v for v, _ in features], target), X, y.astype(float))
    table.name = name
    return table


def churn_table(rows: int, seed: int = 0) -> Table:
    """About one customer in twenty leaves, and each has a running number that means nothing."""
    rng = np.random.default_rng(seed)
    contract = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    months = 1 + rng.exponential(14 + 10 * contract).clip(0, 119)
    bill = np.exp(rng.normal(3.9, 0.35, rows))
    calls = rng.poisson(1.1, rows)
    risk = -3.3 - 1.1 * contract + 1.8 * np.exp(-months / 8) + 2.2 * np.log(bill / 50)
    risk += 2.2 * (calls >= 3)
    return _table(
        "Customer churn",
        _number("Customer no.", 10_001.0 + np.arange(rows)),
        (DiscreteVariable("Contract", ("monthly", "one year", "two years")), contract),
        _number("Months with us", months),
        _number("Monthly bill", bill, 2),
        _number("Support calls", 1.0 * calls),
        (DiscreteVariable("Region", ("east", "north", "south", "west")), rng.choice(4, rows)),
        (DiscreteVariable("Customer", ("stays", "leaves")), rng.random(rows) < expit(risk)),
    )


def visits_table(rows: int, seed: int = 0) -> Table:
    """Each patient's visits look alike, and only two of the measurements bear on the diagnosis."""
    rng = np.random.default_rng(seed)
    patient = np.arange(rows) // VISITS
    own = rng.normal(size=(patient[-1] + 1, 6))
    is_ill = rng.random(len(own)) < expit(1.1 * own[:, 0] + 0.8 * own[:, 1])
    measured = own[patient] + rng.normal(0, 0.12, (rows, 6))
    scales = {
        "Glucose": (105, 15),
        "Blood pressure": (125, 14),
        "Pulse": (72, 9),
        "Cholesterol": (195, 30),
        "Haemoglobin": (14, 1.3),
        "Weight": (78, 12),
    }
    features = [
        _number(name, mean + spread * values, 1)
        for (name, (mean, spread)), values in zip(scales.items(), measured.T, strict=True)
    ]
    diagnosis = DiscreteVariable("Diagnosis", ("healthy", "ill")), is_ill[patient]
    table = _table("Patient visits", *features, diagnosis)
    named = table.add_column(StringVariable("Patient"), [f"P{p + 1:03}" for p in patient])
    named.name = table.name
    return named


def prices_table(rows: int, seed: int = 0) -> Table:
    """Prices are skewed, and dear homes are harder to price than cheap ones."""
    rng = np.random.default_rng(seed)
    district = rng.choice(4, rows, p=[0.15, 0.25, 0.4, 0.2])
    area = np.exp(rng.normal(4.5, 0.4, rows))
    built = rng.integers(1900, 2025, rows)
    has_garden = rng.random(rows) < 0.2 + 0.2 * district
    log_price = 8.3 + 0.9 * np.log(area) + np.array([0.55, 0.3, 0, -0.25])[district]
    log_price += ((built - 1965) / 110) ** 2 + 0.08 * has_garden + rng.normal(0, 0.1, rows)
    return _table(
        "House prices",
        _number("Area (m²)", area),
        _number("Rooms", (area / 28 + rng.normal(0, 0.6, rows)).clip(1)),
        _number("Year built", 1.0 * built),
        (DiscreteVariable("District", ("centre", "riverside", "suburb", "outskirts")), district),
        (DiscreteVariable("Garden", ("no", "yes")), has_garden),
        _number("Price", np.exp(log_price).round(-2)),
    )
