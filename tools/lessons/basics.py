"""What an SVM is, and its everyday uses."""

from sheet import Sheet

from . import lesson


@lesson(1)
def first_svm() -> Sheet:
    s = Sheet(
        "A First SVM",
        "Three SVMs predict heart disease, and are scored on rows that they did not see.",
    )
    data = s.file("heart_disease", 0, 0)
    names = "Auto-SVM", "Predator-Prey SVM", "Fast SVM"
    trainers = [s.node(name, 1.3, 0.7 + 1.15 * row) for row, name in enumerate(names)]
    s.link(data, trainers)
    s.score(data, trainers, 2.6, 0)
    s.notes(
        "The table has 303 patients. Nothing needs setting: categories, gaps and scaling are "
        "handled for you.",
        "Double-click each SVM to read its result. Auto-SVM tunes itself; the other two reach "
        "one and the same optimum.",
        "Test and Score compares them on held-out rows. Confusion Matrix shows which "
        "patients they get wrong.",
    )
    return s


@lesson(2)
def margins_and_c() -> Sheet:
    s = Sheet(
        "Margins and C", "See the margin and the support vectors, and what the cost C does to them."
    )
    data = s.node("SVM Datasets", 0, 0.3, shape="bello", rows=100, separation=1.5, seed=3)
    trainer = s.node("SMO SVM", 0.8, 1.8, "Linear SMO SVM", kernel="linear")
    explorer = s.node("SVM Explorer", 2.2, 0.3)
    s.link(data, explorer)
    s.link(trainer, explorer, "Learner")
    s.link(explorer, s.node("Data Table", 3.9, 0.3), "Selected Data", "Data")
    s.notes(
        "Two classes in the plane. To draw your own, put Paint Data in place of SVM Datasets.",
        "Open SVM Explorer and drag C. A low C widens the margin, and more points become "
        "support vectors. Press Step to see SMO move one pair at a time.",
        "Tick Show the trade-off over C, and click along the curve.",
        "Drag a box around some points to list them in Data Table.",
    )
    return s


@lesson(3)
def kernel_trick() -> Sheet:
    s = Sheet("The Kernel Trick", "No line separates two spirals, but a kernel does.")
    data = s.node("SVM Datasets", 0, 1.5, shape="spirals", rows=160, noise=4)
    kernels = {"Linear": {"kernel": "linear"}, "RBF": {"gamma": 5.0, "C": 10.0}}
    for row, (title, settings) in enumerate(kernels.items()):
        explorer = s.node("SVM Explorer", 3.5, 0.7 + 1.6 * row, f"Explore {title}")
        s.link(data, explorer)
        s.link(s.node("Fast SVM", 1.7, 2.9 * row, title, **settings), explorer, "Learner")
    s.notes(
        "The two classes wind around each other, and a few points have the wrong label.",
        "Open Explore Linear: a straight boundary gets many points wrong, whatever C is.",
        "Open Explore RBF and drag the kernel's slider. At the far left it acts like a line. "
        "Near γ = 200 it draws islands around single points, the mislabelled ones too.",
    )
    return s


@lesson(4)
def auto_svm() -> Sheet:
    s = Sheet("Auto-SVM", "Let Auto-SVM tune itself, and check its promise on rows kept aside.")
    data = s.file("heart_disease", 0, 0.4)
    sampler = s.node("Data Sampler", 1.1, 0.4)
    auto = s.node("Auto-SVM", 2.4, 1.7)
    predictions = s.node("Predictions", 3.9, 0.4)
    s.link(data, sampler)
    s.link(sampler, auto, "Data Sample", "Data")
    s.link(sampler, predictions, "Remaining Data", "Data")
    s.link(auto, predictions, "Model", "Predictors")
    s.link(auto, s.node("Data Table", 3.9, 2.7, "Search History"), "Search History", "Data")
    s.notes(
        "Data Sampler keeps 30% of the patients aside.",
        "Open Auto-SVM. It says what score to expect on new patients, with an interval.",
        "Predictions scores the model on the patients kept aside; CA is the accuracy. Is the "
        "result within the interval?",
    )
    return s


@lesson(5)
def imbalanced_classes() -> Sheet:
    s = Sheet(
        "Imbalanced Classes", "When one class is rarer, accuracy can hide how often it is missed."
    )
    data = s.file("titanic", 0, 0)
    plain = s.node("Fast SVM", 1.3, 1, "Equal weights")
    balanced = s.node("Fast SVM", 1.3, 2.3, "Balanced", class_weight="balanced")
    s.link(data, [plain, balanced])
    s.score(data, [plain, balanced], 2.6, 0)
    s.notes(
        "Only a third of those on the Titanic survived.",
        "The second SVM has Class weights set to Balanced, so a missed survivor costs twice "
        "as much as a false alarm.",
        "Open each: Balanced catches more survivors, at the price of more false alarms. "
        "Confusion Matrix agrees. Choose By class to set the weights yourself.",
    )
    return s


@lesson(6)
def regression() -> Sheet:
    s = Sheet(
        "SVM Regression", "Every trainer also predicts numbers. Errors inside the ε-tube are free."
    )
    data = s.file("housing", 0, 1.3)
    fast = s.node("Fast SVM", 2.2, 1.15, epsilon=0.3)
    auto = s.node("Auto-SVM", 1.6, 3, effort="quick")
    explorer = s.node("SVM Explorer", 3.7, 0, features=["LSTAT", "RM"])
    s.link(data, explorer)
    s.link(fast, explorer, "Learner")
    s.score(data, [fast, auto], 3.7, 2.8, confusion=False)
    s.notes(
        "The target, MEDV, is a district's typical house price.",
        "SVM Explorer draws the fit on one feature. Only points on or outside the tube are "
        "support vectors. Change ε in Fast SVM, under More settings.",
        "Test and Score uses all features, and shows what tuning gains.",
    )
    return s


@lesson(13)
def unusual_rows() -> Sheet:
    s = Sheet("Unusual Rows", "A one-class SVM finds the rows that are unlike the rest.")
    data = s.file("heart_disease", 0, 1.3)
    finder = s.node("One-Class SVM", 1.7, 1.3)
    explorer = s.node("SVM Explorer", 3.7, 2.8, features=["age", "cholesterol"])
    s.link(data, [finder, explorer])
    s.link(finder, s.node("Data Table", 3.7, 0.2, "Outliers"), "Outliers", "Data")
    s.link(finder, explorer, "Learner")
    s.notes(
        "One-Class SVM needs no target. It learns what a usual patient is like, and flags the 5% "
        "who are least so. Open it to see them, and what is extreme about each.",
        "SVM Explorer does the same on age and cholesterol alone. Drag the kernel's slider to the "
        "right, and the boundary follows the points more tightly.",
        "To check new rows, connect the Model output and those rows to Predictions.",
    )
    return s


@lesson(14)
def text() -> Sheet:
    s = Sheet("Classifying Text", "Tell happy reviews from unhappy ones by the words in them.")
    data = s.node("SVM Datasets", 0, 0, "Reviews", shape="reviews", rows=1000)
    fast = s.node("Fast SVM", 1.4, 1.6, "Linear SVM", kernel="linear", C=0.1)
    s.link(data, fast)
    s.score(data, [fast], 2.6, 0)
    s.link(fast, s.node("Data Table", 3.4, 2.4, "Words"), "Coefficients", "Data")
    s.notes(
        "Each made-up review is a row, with a column that counts each word. For texts of your "
        "own, Bag of Words in the Text add-on makes such a table.",
        "Open Linear SVM. A linear kernel suits text, and its Coefficients tab shows the words "
        "that weigh most. Words lists them all; sort it by Importance.",
        "Select the errors in Confusion Matrix, and connect a Data Table to read them. Many mix "
        "praise with blame.",
    )
    return s
