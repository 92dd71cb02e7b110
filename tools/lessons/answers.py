"""Answers that an analyst can pass on: decisions, honest scores and intervals."""

from sheet import Sheet

from . import lesson


@lesson(15)
def churn_with_costs() -> Sheet:
    s = Sheet(
        "Churn with Costs", "Find the customers who are about to leave, and decide whom to call."
    )
    data = s.node("SVM Datasets", 0, 1.3, "Customers", shape="churn", rows=3000)
    auto = s.node("Auto-SVM", 1.6, 1.3, decide="costs", miss_cost=10.0)
    s.link(data, auto)
    for row, name in enumerate(("Confusion Matrix", "ROC Analysis")):
        s.link(auto, s.node(name, 3.4, 0.5 + 1.6 * row), "Evaluation Results")
    s.notes(
        "Few customers leave, so always answering “stays” is 93% accurate, and useless.",
        "Open Auto-SVM. It scores by AUC instead, and says how many leavers it catches. "
        "Summary says why it left the customer number out.",
        "Under Decisions, a missed leaver costs 10 needless calls. Try 3, or choose Share to "
        "follow up. The Decisions tab answers at once.",
        "Confusion Matrix and ROC Analysis show the same held-out rows.",
    )
    return s


@lesson(16)
def repeated_measurements() -> Sheet:
    s = Sheet("Repeated Measurements", "Six visits of one patient are not six patients.")
    data = s.node("SVM Datasets", 0, 1.3, "Visits", shape="visits", rows=600)
    careless = s.node("Auto-SVM", 2, 2.3, "Auto-SVM, no groups", groups=None)
    s.link(data, [s.node("Auto-SVM", 2, 0.3), careless])
    s.link(data, s.node("Data Table", 3.8, 1.3))
    s.notes(
        "In Data Table, each of 100 patients has six visits that look alike.",
        "Open Auto-SVM, no groups. Its score is nearly perfect, because it is tested on "
        "visits of patients whom it has already seen.",
        "Open Auto-SVM, where nothing was set. It noticed the patients, and held each out "
        "whole. Its lower score is the one that a new patient will get.",
    )
    return s


@lesson(17)
def prices_with_intervals() -> Sheet:
    s = Sheet("Prices with Intervals", "Price new homes, and say how far off each price may be.")
    sold = s.node("SVM Datasets", 0, 0.3, "Sold homes", shape="prices", rows=800)
    new = s.node("SVM Datasets", 0, 2.3, "New homes", shape="prices", rows=100, seed=1)
    auto = s.node("Auto-SVM", 1.8, 1.3)
    s.link(sold, auto)
    s.link(new, auto, "Data", "New Data")
    s.link(auto, s.node("Data Table", 3.6, 1.3, "Priced homes"), "Predictions", "Data")
    s.notes(
        "Open Auto-SVM. Its typical error stands beside the mean's and a linear model's. "
        "Features shows what sets a price; click a bar for its effect.",
        "Open Priced homes. Each has a predicted price, and a low and a high end. About 9 in "
        "10 real prices lie between them. Dear homes get wider intervals.",
        "Change Interval (%) in Auto-SVM, and the ends move at once.",
    )
    return s
