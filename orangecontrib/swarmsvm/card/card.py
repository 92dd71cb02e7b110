"""The card itself, and its sentences."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ..base.arrays import Array
from ..base.storage import stored
from ..base.wording import counted, listed, number, percent
from ..estimators.scores import SCORES, default_class_score
from .importance import Effect
from .intervals import Intervals
from .results import Results

RISKIEST = 0.1  # the share of rows that the sentence on a rare class speaks of
NOTICEABLE = 0.1  # of the interval's width, between the quoted and the measured score
SCORE_PHRASES = {
    "accuracy": "an accuracy",
    "balanced_accuracy": "a balanced accuracy",
    "auc": "an AUC",
    "f1": "an F1",
    "mcc": "an MCC",
    "rmse": "a typical error (RMSE)",
    "mae": "a mean error (MAE)",
    "r2": "an R²",
}


def quoted(name: str) -> str:
    """A user's name for something, set apart from our own words."""
    return f"“{name}”"


@stored("card")
@dataclass(frozen=True, eq=False)
class Card:
    """What a tuned model is worth. Every figure is from rows that were held out.

    `str(card)` gives it in plain sentences.

    Attributes
    ----------
    scoring : str
        The name of the score, such as "accuracy" or "rmse".
    score, interval : float, (float, float)
        What to expect on new rows, and its 95% interval.
    baseline, linear : float
        The same score for the commonest class or the mean, and for a linear model.
    familiar_score : float or None
        If rows are grouped or dated, the score of a quick search that holds them out at random.
    importances : dict
        For each of the table's columns, the greatest first, the share of the target's variation
        that the model loses when the column is shuffled.
    effects : dict
        For the most important columns, the mean answer at each of some of their values.
    notes : list of str
        What was left out or looks wrong.
    giveaways, score_without : list of str, float or None
        Columns that nearly fix the target alone, and the score of a quick search without them.
    """

    results: Results
    target: str
    classes: tuple[str, ...]  # the names of those in `results`; none for a numeric target
    baseline: float
    linear: float
    importances: dict[str, float]
    effects: dict[str, Effect]
    notes: list[str]
    new_rows: str = "new data"  # what the score is for
    familiar_rows: str = ""
    familiar_score: float | None = None
    giveaways: list[str] = field(default_factory=list)
    score_without: float | None = None
    intervals: Intervals | None = None

    @property
    def scoring(self) -> str:
        """The name of the score."""
        return self.results.scoring

    @property
    def score(self) -> float:
        """What to expect on new rows."""
        return self.results.score

    @property
    def interval(self) -> tuple[float, float]:
        """The score's 95% interval."""
        return self.results.interval

    def under(self, costs: Array | None) -> Self:
        """The card of the same model when it decides by these costs."""
        return replace(self, results=self.results.under(costs))

    def text(self, score: float) -> str:
        """A value of the card's score, as people write it."""
        return SCORES[self.scoring].text(score)

    @property
    def has_rare_class(self) -> bool:
        """Whether one class is so common that naming it every time would look good."""
        return self.results.has_classes and default_class_score(self.results.class_sizes) == "auc"

    @property
    def beats_baseline(self) -> bool:
        """Whether the whole interval is better than a constant answer."""
        low, high = self.interval
        return high < self.baseline if SCORES[self.scoring].is_error else low > self.baseline

    @property
    def headline(self) -> str:
        """The score in one sentence and, next to it, any column that gives the answer away."""
        low, high = map(self.text, self.interval)
        expected = f"{SCORE_PHRASES[self.scoring]} of {self.text(self.score)}"
        sentence = f"Expect {expected} on {self.new_rows} (95% interval: {low} to {high})."
        if self.score_without is None:
            return sentence
        names = listed([quoted(name) for name in self.giveaways])
        return f"{sentence} Without {names}, expect only {self.text(self.score_without)}."

    @property
    def constant_answer(self) -> str:
        """What the baseline does."""
        if not self.results.has_classes:
            return "Always answering the mean"
        return f"Always answering {quoted(self.classes[self.results.class_sizes.argmax()])}"

    def comparisons(self) -> list[str]:
        """Sentences that say whether the score is good."""
        beside = f"{self.constant_answer} gets {self.text(self.baseline)}"
        if not np.isnan(self.linear):
            beside += f", and a linear model {self.text(self.linear)}"
        sentences = [f"{beside}."]
        if self.scoring == "auc":
            sentences.insert(0, "AUC says how well rows are ranked: 0.5 is chance, 1 is perfect.")
        if not self.beats_baseline and self.results.costs is None:
            sentences.append("These rows don't prove that the model beats a constant answer.")
        measured, (low, high) = self.results.measured(self.scoring), self.interval
        if abs(measured - self.score) > NOTICEABLE * (high - low):
            sentences.append(
                f"The held-out rows themselves gave {self.text(measured)}, but that may be partly "
                "luck, so the figure to expect is nearer the constant answer's."
            )
        if self.familiar_score is not None:
            familiar = self.text(self.familiar_score)
            sentences.append(f"Tuned and tested on {self.familiar_rows}, a model gets {familiar}.")
        return sentences

    def riskiest(self, wanted: int) -> str:
        """How well the model ranks the rows of one class."""
        share = float(np.interp(RISKIEST, *self.results.gains(wanted)))
        held = f"{percent(share, 0)} of the {quoted(self.classes[wanted])} rows"
        return f"The riskiest {percent(RISKIEST)} of rows hold {held}."

    def catches(self, wanted: int) -> str:
        """What the model's decisions come to, for one class."""
        catch, name = self.results.catch(wanted), quoted(self.classes[wanted])
        if not catch.flagged:
            missed = f"none of the {catch.wanted:,.0f} held-out {name} rows"
            return f"As it decides now, it flags no row, and so catches {missed}."
        alarms = counted(catch.flagged - catch.caught, "false alarm")
        return (
            f"As it decides now, it flags {percent(catch.flagged / catch.rows)} of the rows, and "
            f"catches {catch.caught:,.0f} of the {catch.wanted:,.0f} held-out {name} rows, with "
            f"{alarms}."
        )

    def typical_reach(self) -> str:
        """How far off a numeric prediction is, in words."""
        errors = np.abs(self.results.outputs - self.results.actual)
        half, most = (number(x, 3) for x in np.quantile(errors, [0.5, 0.9]))
        return f"Half of the predictions are within {half} of the truth, and 9 in 10 within {most}."

    @property
    def importance_shares(self) -> dict[str, float]:
        """The importances as shares of their sum."""
        total = sum(self.importances.values()) or 1.0
        return {name: importance / total for name, importance in self.importances.items()}

    def trend(self, name: str, wanted: int | None) -> str:
        """A column's effect in words: where the answer is lowest, and where highest."""
        effect, answer = self.effects[name], f"the predicted {quoted(self.target)}"
        outputs, written = effect.outputs, [number(x, 3) for x in effect.outputs.ravel()]
        if wanted is not None:
            outputs, answer = outputs[:, wanted], f"the chance of {quoted(self.classes[wanted])}"
            written = list(map(percent, outputs))
        low, high = int(outputs.argmin()), int(outputs.argmax())
        return (
            f"{answer} is lowest ({written[low]}) at {effect.label(low)}, and highest "
            f"({written[high]}) at {effect.label(high)}"
        )

    def summary(self, wanted: int | None = None) -> list[str]:
        """The sentences that follow the headline. `wanted` is the class that the user is after."""
        sentences = self.comparisons()
        if not self.results.has_classes:
            return [*sentences, self.typical_reach()]
        if self.has_rare_class or wanted is not None:
            wanted = self.results.rarest if wanted is None else wanted
            sentences += [self.riskiest(wanted), self.catches(wanted)]
        return sentences

    def __str__(self) -> str:
        return " ".join([self.headline, *self.summary(), *self.notes])
