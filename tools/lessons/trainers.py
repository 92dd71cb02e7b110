"""The trainers and the optimisers, side by side."""

from typing import Any

from sheet import Sheet

from . import lesson

# Around SVM Evaluation at the top right, so that no link crosses a node.
ARC = [(0, 1), (0.2, 2), (0.6, 2.95), (1.75, 2.95), (2.8, 2.8), (3.6, 2.4)]


def _comparison(
    sheet: Sheet, data: list[str], trainers: list[tuple[str, str, dict[str, Any]]], **settings: Any
) -> None:
    """Each trainer is a widget's name, a title and its settings."""
    evaluation = sheet.node("SVM Evaluation", 4, 0.7, **settings)
    sheet.link(data, evaluation)
    for place, (widget, title, own) in zip(ARC, trainers, strict=False):
        sheet.link(sheet.node(widget, *place, title, **own), evaluation, "Learner", "Learners")


@lesson(10)
def swarms_against_classical() -> Sheet:
    s = Sheet(
        "Swarms against Classical Trainers",
        "Silva's comparison: three populations, as published, and two exact trainers.",
    )
    published = {"published": True}
    trainers = [
        ("Fast SVM", "Fast SVM", {}),
        ("Predator-Prey SVM", "Predator-prey", {}),
        ("Predator-Prey SVM", "Published predator-prey", published),
        ("PSO SVM", "Published PSO", published),
        ("Evolutionary SVM", "Published evolution", published),
    ]
    data = [s.file("heart_disease", 0.3, 0)]
    _comparison(s, data, trainers, view="convergence", against="evaluations", curve="dual", folds=5)
    s.notes(
        "All five train on the same folds. PSO is particle swarm optimisation.",
        "Open SVM Evaluation. A higher dual value is closer to the optimum. Of the published "
        "three, the predator-prey swarm gets closest, and plain PSO stagnates.",
        "Now choose the Significance view. Does a better dual value give a smaller error?",
    )
    return s


@lesson(11)
def solver_race() -> Sheet:
    s = Sheet("The Solver Race", "Bello's comparison: six classical solvers on the same problems.")
    names = (
        "SMO",
        "Interior Point",
        "Projected Gradient",
        "Spectral Gradient",
        "Augmented Lagrangian",
        "Filter SQP",
    )
    trainers = [(f"{name} SVM", name, {}) for name in names]
    size = {"rows": 2400, "noise": 5}  # large enough to time, and with errors to compare
    data = [
        s.node("SVM Datasets", 0.4, 0.1, "Threenorm", shape="threenorm", features=20, **size),
        s.node("SVM Datasets", 2.9, 0, "Checkerboard", shape="checkerboard", **size),
    ]
    _comparison(s, data, trainers, view="profiles", folds=3)
    s.notes(
        "Six solvers race on two problems. SMO is sequential minimal optimisation, and SQP "
        "sequential quadratic programming. Open a solver to see its idea; four have a second "
        "Method.",
        "Open SVM Evaluation. In a performance profile, higher and further left is faster.",
        "Solution agreement shows that all find the same α. Tick As published in Augmented "
        "Lagrangian, and watch it leave the group.",
    )
    return s


@lesson(12)
def watch_a_swarm() -> Sheet:
    s = Sheet(
        "Watch a Swarm",
        "See the particles, the predator and the scouts at work, then race the optimisers.",
    )
    s.node("Swarm Lab", 0.4, 0.5, "Watch")
    race = s.node("Swarm Lab", 2, 0.5, "Race", mode="race")
    s.link(race, s.node("Data Table", 3.6, 0.5), "Results", "Data")
    s.notes(
        "Open Watch and press Play to see the particles, the predator and the scouts.",
        "Race runs several optimisers many times. The predator pays off here, in many "
        "dimensions. Try other functions.",
        "Each run's result is a row in Data Table.",
    )
    return s
