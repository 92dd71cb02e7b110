"""The settings that every trainer shares."""

from ..base.settings import SEED, Spec
from ..gram.spectrum import REPAIRS
from ..kernels.scaling import SCALINGS

OPTIONS = {
    "C": Spec(
        1.0,
        "Cost C",
        "The price of a training error. Higher fits the training rows more closely; lower gives a "
        "smoother model.",
        1e-100,
        1e100,
    ),
    "epsilon": Spec(
        0.1,
        "Regression ε",
        "Errors smaller than this are free. With scaling on, it is in standard deviations of the "
        "target.",
        0,
        advanced=True,
    ),
    "class_weight": Spec(
        None,
        "Class weights",
        "Balanced makes a rare class count as much as a common one.",
        choices={None: "Equal", "balanced": "Balanced"},
    ),
    "scaling": Spec(
        "standard",
        "Scaling",
        "Puts features on a common scale, learnt from the training rows only.",
        choices={name: SCALINGS[name] for name in ("standard", "range", "none")},
        advanced=True,
    ),
    "indefinite": Spec(
        "auto",
        "If indefinite",
        "What to do with a kernel that has negative eigenvalues on the data.",
        choices=REPAIRS,
        advanced=True,
    ),
    "tol": Spec(
        1e-3,
        "Tolerance",
        "How closely the optimality conditions must hold.",
        1e-15,
        1e3,
        advanced=True,
    ),
    "rank": Spec(
        None,
        "Approximation rank",
        "Approximates the kernel from this many rows, for very large data. 0 is always exact; "
        "auto is exact up to 500,000 rows, and beyond that checks what it approximates.",
        0,
        10_000,
        True,
        blank="auto",
        advanced=True,
    ),
    "time_limit": Spec(
        None,
        "Time limit (s)",
        "Stops at the best result so far, and says so.",
        1e-3,
        1e7,
        blank="none",
        advanced=True,
    ),
    "random_state": SEED,
}

NU = Spec(
    0.5,
    "Share ν",
    "At most this share of the rows may be errors, and at least this share are support vectors. "
    "Lower fits the training rows more closely.",
    1e-12,
    1,
)
CLASS_LOSS = Spec(
    "hinge",
    "Loss",
    "The hinge gives the usual SVM. Squared gives the least-squares SVM, which uses every row.",
    choices={"hinge": "Hinge", "squared": "Squared"},
    advanced=True,
)
NUMBER_LOSS = Spec(
    "epsilon",
    "Loss",
    "With ε, small errors are free. Squared gives the least-squares SVM, which uses every row.",
    choices={"epsilon": "ε-insensitive", "squared": "Squared"},
    advanced=True,
)
