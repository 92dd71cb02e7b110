"""Writes the example workflows."""

import math
from pathlib import Path
from typing import Any

import canvas
from sheet import Sheet

FOLDER = Path(__file__).parent.parent / "tutorials"


def first_svm() -> Sheet:
    s = Sheet(
        "A First SVM",
        "Three SVMs predict heart disease, and are scored on rows that they did not see.",
    )
    data = s.file("heart_disease", 0, 0.3)
    trainers = [
        s.node(name, 1.3, row + 1)
        for row, name in enumerate(("Auto-SVM", "Predator-Prey SVM", "Fast SVM"))
    ]
    s.link(data, trainers)
    s.score(data, trainers, 2.7, 0.3)
    s.notes(
        "The table has 303 patients. Nothing needs setting: categories, gaps and scaling are "
        "handled for you.",
        "Open each SVM to read its result. Auto-SVM tunes itself; the other two reach the "
        "same optimum by different roads.",
        "Test and Score compares them on held-out rows. Confusion Matrix shows which "
        "patients they get wrong.",
    )
    return s


def margins_and_c() -> Sheet:
    s = Sheet(
        "Margins and C", "See the margin and the support vectors, and what the cost C does to them."
    )
    data = s.node("SVM Datasets", 0, 0.3, shape="bello", rows=100, separation=1.5, seed=3)
    trainer, explorer = (
        s.node("SMO SVM", 1, 1.5, "Linear SMO SVM", kernel="linear"),
        s.node("SVM Explorer", 2.3, 0.3),
    )
    s.link(data, explorer)
    s.link(trainer, explorer, "Learner")
    s.link(explorer, s.node("Data Table", 3.6, 0.3), "Selected Data", "Data")
    s.notes(
        "Two classes in the plane. To draw your own, put Paint Data in place of SVM Datasets.",
        "Open SVM Explorer and drag C. A low C widens the margin, and more points become "
        "support vectors. Press Step to see SMO move one pair at a time.",
        "Drag a box around some points to list them here.",
    )
    return s


def kernel_trick() -> Sheet:
    s = Sheet("The Kernel Trick", "No line separates two spirals, but a kernel does.")
    data = s.node("SVM Datasets", 0, 1.3, shape="spirals", rows=400)
    for row, (title, settings) in enumerate(
        {"Linear": {"kernel": "linear"}, "RBF": {"gamma": 5.0, "C": 10.0}}.items()
    ):
        explorer = s.node("SVM Explorer", 2.8, 0.6 + 1.4 * row, f"Explore {title}")
        s.link(data, explorer)
        s.link(s.node("Fast SVM", 1.4, 0.1 + 2.4 * row, title, **settings), explorer, "Learner")
    s.notes(
        "The two classes wind around each other.",
        "Open Explore Linear: a straight boundary gets many points wrong, whatever C is.",
        "Open Explore RBF and drag the kernel's slider. Too wide, and it acts like a line; "
        "too narrow, and it draws islands around single points.",
    )
    return s


def auto_svm() -> Sheet:
    s = Sheet(
        "Auto-SVM", "Let a swarm choose the kernel and C, and check its promise on rows kept aside."
    )
    data, sampler, auto = (
        s.file("heart_disease", 0, 1),
        s.node("Data Sampler", 1, 1),
        s.node("Auto-SVM", 2.2, 1.8),
    )
    predictions = s.node("Predictions", 3.5, 0.3)
    s.link(data, sampler)
    s.link(sampler, auto, "Data Sample", "Data")
    s.link(sampler, predictions, "Remaining Data", "Data")
    s.link(auto, predictions, "Model", "Predictors")
    s.link(auto, s.node("Data Table", 3.5, 2.4, "Search History"), "Search History", "Data")
    s.notes(
        "Data Sampler keeps 30% of the patients aside.",
        "Auto-SVM says what accuracy to expect. That is lower than its best candidate's, "
        "whose score includes some luck. Continue searches further.",
        "Predictions scores the model on the patients kept aside. Is the result within the "
        "interval?",
    )
    return s


def imbalanced_classes() -> Sheet:
    s = Sheet(
        "Imbalanced Classes", "When one class is rarer, accuracy can hide how often it is missed."
    )
    data = s.file("titanic", 0, 0.3)
    plain, balanced = (
        s.node("Fast SVM", 1, 1.3, "Equal weights"),
        s.node("Fast SVM", 1, 2.3, "Balanced", class_weight="balanced"),
    )
    s.score(data, [plain, balanced], 2.4, 0.3)
    s.notes(
        "Only a third of those on the Titanic survived.",
        "The second SVM has Class weights set to Balanced, so a missed survivor costs twice "
        "as much.",
        "Switch between the two in Confusion Matrix. Balanced finds more survivors, at the "
        "price of more false alarms.",
    )
    return s


def regression() -> Sheet:
    s = Sheet(
        "SVM Regression", "Every trainer also predicts numbers. Errors inside the ε-tube are free."
    )
    data, fast = s.file("housing", 0, 1.2), s.node("Fast SVM", 1.7, 1.1, epsilon=0.3)
    explorer = s.node("SVM Explorer", 3, 0.2, features=["LSTAT", "RM"])
    s.link(data, explorer)
    s.link(fast, explorer, "Learner")
    s.score(data, [fast, s.node("Auto-SVM", 1.7, 3.3, effort="quick")], 3, 2.6, confusion=False)
    s.notes(
        "The target is a house price.",
        "SVM Explorer draws the fit on one feature. Only points on or outside the tube are "
        "support vectors. Change ε in Fast SVM, under More settings.",
        "Test and Score uses all features, and shows what tuning gains.",
    )
    return s


def _terms(preset: str) -> Any:
    from orangecontrib.swarmsvm.widgets.views.terms import PRESETS, rows_of

    return rows_of(PRESETS[preset])


def building_a_kernel() -> Sheet:
    s = Sheet("Building a Kernel", "Compose a kernel from terms, look at it, and train on it.")
    data, builder = (
        s.file("iris", 0, 0.3),
        s.node("Kernel Builder", 1, 1.5, terms=_terms("RBF plus a linear trend")),
    )
    fast = s.node("Fast SVM", 2.1, 1.2)
    s.link(data, builder)
    s.link(builder, fast, "Kernel")
    s.link(builder, s.node("Distance Map", 2.1, 2.4), "Distances")
    s.score(data, [fast], 3.2, 0.3, confusion=False)
    s.notes(
        "Open Kernel Builder. In a good kernel's Gram matrix, each class is a bright block.",
        "Add a term, change a weight or try a preset, and watch the alignment with the target.",
        "Fast SVM trains on your kernel, and Test and Score says whether it helped.",
    )
    return s


def your_own_distances() -> Sheet:
    s = Sheet(
        "Training from a Distance Matrix", "An SVM that sees only the distances between rows."
    )
    data, distances = (
        s.file("zoo", 0, 0.5),
        s.node("Distances", 0.9, 0.5, metric_id=6, __version__=4),
    )
    builder, fast = s.node("Kernel Builder", 1.8, 0.5), s.node("Fast SVM", 2.5, 1.7)
    s.link(data, distances)
    s.link(distances, builder, "Distances")
    s.link(builder, fast, "Kernel")
    s.score(builder, [fast], 3.2, 0.5)
    s.notes(
        "Distances compares the animals. For a matrix of your own, use Distance File "
        "instead; its row labels become the classes.",
        "Kernel Builder turns the distances into a kernel, and passes on the matrix's rows.",
        "In each fold, every row is looked up in the matrix, and test rows take no part in "
        "training.",
    )
    return s


def indefinite_kernels() -> Sheet:
    s = Sheet(
        "Indefinite Kernels",
        "A kernel with negative eigenvalues can give a poor model unless it is repaired.",
    )
    data = s.file("heart_disease", 0, 0.2)
    terms = [_terms("Sigmoid (indefinite)")[0] | {"gamma": 0.5}]
    builder = s.node("Kernel Builder", 0.9, 1.7, terms=terms)
    trainers = [
        s.node("Fast SVM", 2, 1.2, "As is", indefinite="as-is"),
        s.node("Fast SVM", 2, 2.3, "Repaired"),
    ]
    s.link(data, [builder, *trainers])
    s.link(builder, trainers, "Kernel")
    s.score(data, trainers, 3.3, 0.2, confusion=False)
    s.notes(
        "Open Kernel Builder: the red eigenvalues are negative, so training has many local optima.",
        "One SVM uses the kernel as it is. The other has the default, and says which repair "
        "it chose.",
        "Compare their scores. On such a kernel, a better dual value often gives a worse model.",
    )
    return s


def _comparison(
    sheet: Sheet, data: list[str], trainers: list[tuple[str, str, dict[str, Any]]], **settings: Any
) -> None:
    evaluation = sheet.node("SVM Evaluation", 4, 0.7, **settings)
    sheet.link(data, evaluation)
    for place, (widget, title, own) in enumerate(trainers):
        turn = math.acos(
            0.96 * (1 - place / (len(trainers) - 1))
        )  # on an arc, so that no link crosses a node
        node = sheet.node(
            widget, 4 - 3.9 * math.cos(turn), 0.7 + 4.1 * math.sin(turn), title, **own
        )
        sheet.link(node, evaluation, "Learner", "Learners")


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
        ("Evolutionary SVM", "Published ES", published),
    ]
    _comparison(
        s,
        [s.file("heart_disease", 0.1, 0.6)],
        trainers,
        view="convergence",
        against="evaluations",
        curve="dual",
    )
    s.notes(
        "All five train on the same folds.",
        "Open SVM Evaluation. Of the published three, the predator-prey swarm gets closest "
        "to the optimum, and plain PSO stagnates.",
        "Now choose the Significance view. Does a better dual value give a smaller error?",
    )
    return s


def solver_race() -> Sheet:
    s = Sheet("The Solver Race", "Bello's comparison: ten classical solvers on the same problems.")
    methods = {
        "SMO SVM": ("smo", "mvp"),
        "Interior Point SVM": ("interior-point",),
        "Projected Gradient SVM": ("pgc", "pgn"),
        "Spectral Gradient SVM": ("spgal",),
        "Augmented Lagrangian SVM": ("ksvm", "kpg"),
        "Filter SQP SVM": ("fqp", "fal"),
    }
    trainers = [
        (widget, name, {"method": name}) for widget, names in methods.items() for name in names
    ]
    data = [
        s.node(
            "SVM Datasets", 0.1 + 1.1 * i, 0.9 - 0.5 * i, shape.capitalize(), shape=shape, rows=400
        )
        for i, shape in enumerate(("bello", "checkerboard", "spirals"))
    ]
    _comparison(s, data, trainers, view="profiles", folds=5)
    s.notes(
        "Ten solvers race on three generated problems.",
        "Open SVM Evaluation. In a performance profile, higher and further left is faster. "
        "Also see Ranking and Run times.",
        "Solution agreement shows that all find the same α. Tick As published in ksvm, and "
        "watch it leave the group.",
    )
    return s


def watch_a_swarm() -> Sheet:
    s = Sheet(
        "Watch a Swarm",
        "See the particles, the predator and the scouts at work, then race the optimisers.",
    )
    s.node("Swarm Lab", 0.5, 0.5, "Watch")
    s.link(
        s.node("Swarm Lab", 2, 0.5, "Race", mode="race"),
        s.node("Data Table", 3.4, 0.5),
        "Results",
        "Data",
    )
    s.notes(
        "Open Watch and press Play. Then switch the predator or a scout off, and play it again.",
        "Race runs several optimisers many times. Try other functions, and more dimensions.",
        "Each run's result is a row here.",
    )
    return s


TUTORIALS = (
    first_svm,
    margins_and_c,
    kernel_trick,
    auto_svm,
    imbalanced_classes,
    regression,
    building_a_kernel,
    your_own_distances,
    indefinite_kernels,
    swarms_against_classical,
    solver_race,
    watch_a_swarm,
)

if __name__ == "__main__":
    canvas.isolate()
    for number, tutorial in enumerate(TUTORIALS, 1):
        tutorial().save(FOLDER / f"{number:02}-{tutorial.__name__.replace('_', '-')}.ows")
