import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from AnyQt.QtCore import QTimer
from AnyQt.QtWidgets import QPushButton, QTabWidget
from Orange.base import Learner
from Orange.data import Table
from Orange.data.table import DomainTransformationError
from Orange.evaluation import Results
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..base.jobs import cluster
from ..base.wording import counted
from ..checks import AUTO
from ..estimators.options import OPTIONS
from ..estimators.scores import CLASS_SCORES, NUMBER_SCORES, default_class_score
from ..kernels import Kernel
from ..learners import AutoSVMLearner, SVMLearner
from ..learners.base import Trained
from ..learners.tuned import TunedModel
from ..presenters import card_tables, search_results, tables
from ..search.options import SEARCH_OPTIONS
from .common.cluster import WhereItRuns, scheduler_address
from .common.forms import plain_label
from .common.icons import icon
from .common.learner import LearnerWidget
from .common.structure import LABELS, StructureForm, choice_text
from .views import card as card_views
from .views.decisions import DECISIONS, ClassChooser, irrelevant_decisions, wishes_of
from .views.search import SearchPage

SEARCH = {
    **SEARCH_OPTIONS,
    "select_features": replace(SEARCH_OPTIONS["select_features"], advanced=True),
    "time_limit": OPTIONS["time_limit"],
    **{name: OPTIONS[name] for name in ("scaling", "rank", "random_state")},
}


class Found(NamedTuple):
    """A finished search, with the outputs that no later choice changes."""

    trained: Trained
    outputs: dict[str, Any]


class Predicted(NamedTuple):
    """New Data with its predictions, or None; and what was wrong with it."""

    table: Table | None
    notes: list[str]


class OWAutoSVM(LearnerWidget):
    name = "Auto-SVM"
    description = "Tunes an SVM by itself, and says what score to expect, and why."
    icon = icon("auto-svm")
    priority = 10
    keywords = "svm, tuning, automl, grid search, hyperparameters, swarm, churn, interval"

    LEARNER = AutoSVMLearner
    OPTIONS = SEARCH | DECISIONS
    SIZE = (1060, 640)
    graph_name = "picture"

    groups = Setting(AUTO, schema_only=True)
    time = Setting(AUTO, schema_only=True)
    target_class = Setting(None, schema_only=True)  # None is the rarest
    record = Setting(None, schema_only=True)  # the last search's choice, which has no rows

    class Inputs:  # Orange can't override one inherited input, and Data must be the default
        data = Input("Data", Table, default=True)
        preprocessor = LearnerWidget.Inputs.preprocessor
        kernel = LearnerWidget.Inputs.kernel
        new_data = Input("New Data", Table)
        trainer = Input("Learner", Learner)

    class Outputs(LearnerWidget.Outputs):
        predictions = Output("Predictions", Table, default=True)
        results = Output("Evaluation Results", Results)
        scores = Output("Feature Scores", Table, explicit=True)
        kernel = Output("Kernel", Kernel, dynamic=False)
        history = Output("Search History", Table, explicit=True)
        features = Output("Selected Features", Table, explicit=True)

    class Error(LearnerWidget.Error):
        new_data = Msg("New Data can't be predicted. {}")

    class Warning(LearnerWidget.Warning):
        new_data = Msg("{}")

    def __init__(self) -> None:
        self.trainer: Learner | None = None
        self.new_data: Table | None = None
        self._found: Found | None = None
        self._is_only_new_data = True  # whether no other input has changed since the last signals
        super().__init__()
        self._predictor_timer = QTimer(self, singleShot=True, interval=0, timeout=self._predict)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self._is_only_new_data = False
        super().set_data(data)

    @Inputs.new_data
    def set_new_data(self, data: Table | None) -> None:
        self.new_data = data

    @Inputs.trainer
    def set_trainer(self, trainer: Learner | None) -> None:
        self.trainer, self.learner, self.model = trainer, None, None

    def handleNewSignals(self) -> None:
        # The other inputs drop the learner when they change.
        if self._is_only_new_data and self.learner is not None:
            self._predict()
        else:
            self.learner = None  # its way of deciding depends on the data's classes
            super().handleNewSignals()
        self._is_only_new_data = True

    def add_main_layout(self) -> None:
        search_box = gui.vBox(self.controlArea, "Search")
        self.form = self.add_form(search_box, SEARCH, self.option_changed)
        self.structure = StructureForm()
        self.structure.edited.connect(self._choose_column)
        gui.vBox(self.controlArea, "Testing").layout().addWidget(self.structure)

        box = gui.vBox(self.controlArea, "Decisions")
        self.class_chooser = ClassChooser()
        self.class_chooser.chosen.connect(self._choose_class)
        box.layout().addWidget(self.class_chooser)
        self.view_form = self.add_form(box, DECISIONS, self._decide_again)

        self.continue_button = QPushButton("Continue", autoDefault=False, enabled=False)
        self.continue_button.setToolTip("Search on from here, for as many candidates again.")
        self.continue_button.clicked.connect(lambda: self.resume())
        search_box.layout().addWidget(self.continue_button)
        self.controlArea.layout().addWidget(WhereItRuns(self))

        self.details, self.tabs, self.search_page = plain_label(), QTabWidget(), SearchPage()
        self.pages: dict[str, card_views.Page] = {
            "Summary": card_views.SummaryPage(),
            "Held-out rows": card_views.HeldOutPage(),
            "Features": card_views.FeaturesPage(),
            "Decisions": card_views.DecisionsPage(),
        }
        for title, page in (*self.pages.items(), ("Search", self.search_page)):
            self.tabs.addTab(page, title)
        self.add_result_views(self.details, self.tabs)
        self.update_controls()

    @property
    def picture(self) -> Any:
        return self.tabs.currentWidget().picture

    @property
    def _classes(self) -> tuple[str, ...] | None:
        """The target's values: none if it is a number, and None while it is unknown."""
        target = None if self.data is None else self.data.domain.class_var
        if target is None:
            return None
        return tuple(target.values) if target.is_discrete else ()

    def _irrelevant(self) -> set[str]:
        overridden = {"inner": self.trainer, "space": self.given_kernel}
        hidden = {name for name, given in overridden.items() if given is not None}
        return hidden | irrelevant_decisions(self.decide, self._classes == ())

    def update_controls(self) -> None:
        classes = self._classes
        for form in (self.form, self.view_form):
            form.hide_rows(self._irrelevant())
        unsuitable = {} if classes is None else NUMBER_SCORES if classes else CLASS_SCORES
        combo = self.form.controls["scoring"]
        for place, name in enumerate(SEARCH["scoring"].choices or ()):
            combo.view().setRowHidden(place, name in unsuitable)
            combo.model().item(place).setEnabled(name not in unsuitable)
        self.structure.offer(
            [] if self.data is None else [self.data.domain], self.groups, self.time
        )
        self.class_chooser.offer(classes or (), self._wanted())
        self.tabs.setTabVisible(self.tabs.indexOf(self.pages["Decisions"]), classes != ())

    def _choose_column(self, name: str, choice: str | None) -> None:
        setattr(self, name, choice)
        self.option_changed()

    def _choose_class(self, name: str | None) -> None:
        self.target_class = name
        self._decide_again()

    def _wanted(self) -> str | None:
        return self.target_class if self.target_class in (self._classes or ()) else None

    def _wishes(self) -> dict[str, Any]:
        if self._classes == ():
            return {}
        wanted = self.target_class if self._classes is None else self._wanted()
        return wishes_of(self.values(DECISIONS), wanted)

    def create_learner(self) -> AutoSVMLearner:
        values = self.values([*SEARCH, *LABELS]) | self._wishes()
        if self.trainer is not None:
            if not isinstance(self.trainer, SVMLearner):
                raise ValueError(
                    "The Learner input takes a trainer from Swarm SVM, such as SMO SVM."
                )
            values["inner"] = self.trainer.params["solver"]
        return AutoSVMLearner(kernel=self.given_kernel, preprocessors=self.preprocessors, **values)

    def train(self, learner: AutoSVMLearner, data: Table) -> None:
        record = copy.deepcopy(self.record)
        self._search(lambda: learner.train(data, record=record))

    def resume(self) -> None:
        """Search on from where the last search ended."""
        if (found := self._found) is not None and self.learner is not None:
            learner = self.learner.changed()
            self._search(lambda: learner.resume(found.trained))

    def _search(self, search: Callable[[], Trained]) -> None:
        address = scheduler_address()

        def work() -> Found:
            with cluster(address):
                trained = search()
            outputs = {
                "scores": card_tables.feature_scores(trained.estimator.card_),
                "kernel": search_results.best_kernel(trained),
                "support_vectors": tables.support_vectors(trained),
                "history": search_results.history_table(trained),
                "features": search_results.selected_features(trained),
            }
            return Found(trained, outputs)

        self._found = None
        self.continue_button.setEnabled(False)
        self.sentence.setText("Searching…")
        self.run(work)

    def stop(self) -> None:
        self.finish_or_give_up()

    def _expected_scoring(self) -> str:
        """What a search that has not ended will turn out to score by."""
        if self.scoring or self.data is None or not self._classes:
            return self.scoring or "rmse"
        y = np.asarray(self.data.Y, float)
        known, weights = ~np.isnan(y), self.data.W if self.data.has_weights() else np.ones(len(y))
        return default_class_score(np.bincount(y[known].astype(int), weights[known], 1))

    def on_partial_result(self, result: list[dict[str, Any]]) -> None:
        if not self._finishing.is_set():
            self.sentence.setText(f"Searching: {len(result):,} candidates so far…")
        self.search_page.show_history(result, self._expected_scoring())

    def show_result(self, result: Found | Predicted) -> None:
        if isinstance(result, Predicted):
            self._show_predicted(result)
            return
        self._found, trained, search = result, result.trained, result.trained.estimator
        self.record = copy.deepcopy(search.record_)
        self.search_page.winner.setText(search_results.winner(trained))
        chosen = search_results.chosen_entries(trained)
        self.search_page.show_history(search.history_, search.scoring_, chosen)
        self.continue_button.setEnabled(True)
        summary, caution = trained.model.outcome, ""
        if not summary.solved and self.trainer is None and self.effort != "published":
            caution = f"The final fit fell short. {summary}"
        self.tell(search_results.search_notes(trained), caution)
        self._use_search()

    def _decide_again(self) -> None:
        self.update_controls()
        self.update_learner()
        self._use_search()

    def _use_search(self) -> None:
        """Show and send the finished search, under the present decisions."""
        if self._found is None or self.learner is None:
            return
        trained, outputs = self._found
        assert isinstance(trained.model, TunedModel)
        model = trained.model.deciding(**self._wishes())
        card, wanted = model.card, self._wanted_place(model)
        self.sentence.setText(card.headline)
        self.details.setText(" ".join(card.summary(wanted)))
        if wanted is None:
            wanted = card.results.rarest if card.results.has_classes else 0
        for page in self.pages.values():
            page.show_card(card, wanted)
        results = card_tables.evaluation_results(trained, model, self.learner)
        self.send_results(outputs | {"model": model, "results": results})
        self._predictor_timer.start()  # Orange lets no task start while one is handing in

    def _wanted_place(self, model: TunedModel) -> int | None:
        """Among the card's classes; None if the user has shown no interest in any."""
        card = model.card
        if self._wanted() in card.classes:
            return card.classes.index(self.target_class)
        return card.results.rarest if card.classes and self.decide != "usual" else None

    def _predict(self) -> None:
        """Predict New Data in the background, since it can be large."""
        self.Error.new_data.clear()
        self.Warning.new_data.clear()
        if self._found is None:
            return
        model, rows, coverage = self.model, self.new_data, self.coverage / 100
        if rows is None:
            self.cancel()
            self.Outputs.predictions.send(None)
            return

        def work() -> Predicted:
            try:
                return Predicted(
                    card_tables.predictions(model, rows, coverage), model.notes_on(rows)
                )
            except (ValueError, DomainTransformationError) as error:
                return Predicted(None, [str(error)])

        self.run(work, None)
        self.stop_button.setEnabled(False)

    def _show_predicted(self, result: Predicted) -> None:
        message = self.Error.new_data if result.table is None else self.Warning.new_data
        message("\n".join(result.notes), shown=bool(result.notes))
        self.Outputs.predictions.send(result.table)

    def clear_result(self) -> None:
        self._found = None
        self.Error.new_data.clear()
        self.Warning.new_data.clear()
        for label in (self.details, self.search_page.winner):
            label.setText("")
        self.continue_button.setEnabled(False)
        self.search_page.show_history([], "accuracy")
        for page in self.pages.values():
            page.show_card(None, 0)
        super().clear_result()

    def send_report(self) -> None:
        if self.data is not None and self.model is not None:
            source = f"{counted(len(self.data), 'row')} of {self.data.name}"
            self.report_text("", {"Predicts": self.model.card.target, "Learnt from": source})
            card_views.report_card(self, self.model.card, self._wanted_place(self.model))
            self.pages["Held-out rows"].view.report_to(self)
        else:
            self.report_sentence()
        self.report_options(
            name
            for name, spec in self.OPTIONS.items()
            if name not in self._irrelevant()
            and (not spec.advanced or getattr(self, name) != spec.default)
        )
        facts = {LABELS[name]: choice_text(getattr(self, name)) for name in LABELS}
        if self.given_kernel is not None:
            facts["Kernel input"] = str(self.given_kernel)
        self.report_text("", facts)
