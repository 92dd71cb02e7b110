"""The outer level: a predator-prey swarm for each family, then a race on more rows if there are
any.
"""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..base import monitor
from ..base.arrays import Array
from ..base.jobs import Jobs
from ..base.threads import each
from ..estimators.training_set import TrainingSet
from ..kernels import Kernel
from ..optimizers.population import Objective
from ..optimizers.scouts import LocalScout
from ..optimizers.swarm import PREDATOR_PREY, Swarm
from ..solvers import Solver
from . import committee
from .candidates import Candidate, Trial, class_count
from .options import Effort
from .space import Family, Space
from .validation import Validation

KEPT_DECISIONS = 2**26  # numbers; past this, the worst trials give theirs up
FAR = 1e18  # a deadline that never comes but, unlike none, lets the user finish early


@dataclass(frozen=True)
class Plan:
    effort: Effort
    scoring: str
    scaling: str
    thesis: bool
    kernel: Kernel | None
    inner: Solver | None
    select_features: bool
    seed: int
    score_unit: float  # errors are found on a standardised target, but shown in its own units


class Island:
    """One family's swarm."""

    def __init__(self, family: Family, particles: int, seed: tuple[int, int], gentle: bool) -> None:
        self.family, self._particles, self._seed, self._gentle = family, particles, seed, gentle
        self.swarm: Swarm | None = None
        self.best: Trial | None = None
        self._known: dict[bytes, float] = {}

    @property
    def fitness(self) -> float:
        return self.best.fitness if self.best else np.inf

    @property
    def batch(self) -> int:
        return self._particles + (self.swarm is not None)

    def advance(
        self, jobs: Jobs, allowance: int, progress: float, deadline: float, first: bool
    ) -> list[tuple[Array, Trial]]:
        """One iteration, valuing at most `allowance` points. `first` makes sure of one result."""
        self._turn, self._allowance = (jobs, deadline, first), allowance
        self._found: list[tuple[Array, Trial]] = []
        if self.swarm is None:
            low, high = np.array([axis[1:3] for axis in self.family.axes], float).T.copy()
            self.swarm = Swarm(
                Objective(self._values, low, high),
                self._particles,
                np.random.default_rng(self._seed),
                PREDATOR_PREY,
                [LocalScout()],
                self.family.starts,
            )
            if self._gentle:  # a small swarm can't afford a first flight into the walls
                self.swarm.velocities *= 0.3
        else:
            self.swarm.step(progress)
        del self._turn
        return self._found

    def _values(self, points: Array) -> Array:
        jobs, deadline, first = self._turn
        keys = [np.round(point, 2).tobytes() for point in points]
        new = {
            key: point for key, point in zip(keys, points, strict=True) if key not in self._known
        }
        new = dict(list(new.items())[: self._allowance])
        self._allowance -= len(new)
        rival = self.best.losses if self.best else None
        work = [(self.family.candidate(point), rival, deadline) for point in new.values()]
        if first and self.best is None and work:
            work[0] = (work[0][0], None, np.inf)
        for (key, point), trial in zip(new.items(), jobs.map(Validation.trial, work), strict=True):
            if trial is not None:
                self._known[key] = trial.fitness
                self._found.append((point.copy(), trial))
                self.best = trial if trial.complete and trial.fitness < self.fitness else self.best
        return np.array([self._known.get(key, np.inf) for key in keys])


def _nearby(candidate: Candidate) -> Candidate:
    """More rows bear a closer fit."""
    kernel = candidate.kernel
    if len(kernel.factors) == 1 and (gamma := getattr(kernel, "gamma", None)):
        kernel = kernel.replace(gamma=1.7 * gamma)
    return replace(candidate, kernel=kernel, C=1.5 * candidate.C)


class Search:
    """Holds all that is needed to carry on."""

    def __init__(self, data: TrainingSet, plan: Plan) -> None:
        self.data, self.plan, effort = data, plan, plan.effort
        sample = data if len(data) <= 1.3 * effort.sample else data.part(data.sample(effort.sample))
        self._on_sample = self.validation = self._validation(sample, effort.folds, effort.folds)
        space = Space(sample, plan.scoring, plan.scaling, plan.select_features, plan.seed)
        if plan.kernel is not None:
            families = space.around(plan.kernel)
        else:
            families = space.thesis() if plan.thesis else space.families()
        particles = 20 if plan.thesis else effort.particles * (2 if len(families) == 1 else 1)
        self.islands = [
            Island(family, particles, (plan.seed, number), not plan.thesis)
            for number, family in enumerate(families)
        ]
        self._swarmed: list[Trial] = []
        self.finalists: list[Trial] = []  # complete trials, all on `self.validation`
        self.history: list[dict[str, Any]] = []
        self.cut_short = False
        self._budget = self._spent = 0

    def _validation(self, data: TrainingSet, folds: int, used: int) -> Validation:
        plan = self.plan
        return Validation(data, folds, used, plan.scoring, not plan.thesis, plan.inner, plan.seed)

    @property
    def committee_size(self) -> int:
        if self.plan.thesis or self.plan.kernel is not None:
            return 1
        return (
            committee.MEMBERS if len(self.data) <= 10_000 else 3 if len(self.data) <= 40_000 else 1
        )

    def _record(self, trial: Trial, parameters: dict[str, float]) -> None:
        candidate = trial.candidate
        self.history.append(
            {
                "evaluation": len(self.history) + 1,
                "family": candidate.family,
                "kernel": str(candidate.kernel),
                "C": candidate.C,
                "score": self.plan.score_unit * trial.score,
                "fitness": trial.fitness,
                "rows": trial.rows,
                "parameters": parameters,
            }
        )

    def _interrupted(self, deadline: float) -> bool:
        self.cut_short = (
            self.cut_short or time.time() > deadline or monitor.current().should_finish()
        )
        return self.cut_short

    def run(self, seconds: float) -> None:
        """Spend one more budget of evaluations, within `seconds`."""
        began, races = time.time(), self._on_sample.data is not self.data and self.plan.effort.race
        seconds, self.cut_short = min(seconds, FAR), False
        self._budget = self._spent + self.plan.effort.evaluations
        try:
            with monitor.stage(0, 0.5 if races else 1), Jobs(self._on_sample) as jobs:
                self._swarm(jobs, began + seconds * (0.4 if races else 1))
        finally:
            self._on_sample.forget()
        self.validation, self.finalists = self._on_sample, self._swarmed
        if not self.finalists:
            raise ValueError("No candidate gave a model: the kernel overflows. Scale the features.")
        if races:
            was_cut, self.cut_short = self.cut_short, False
            with monitor.stage(0.5, 1):
                self._race(began + seconds)
            self.cut_short |= was_cut

    def _swarm(self, jobs: Jobs, deadline: float) -> None:
        watcher, start = monitor.current(), self._spent
        while self._spent < self._budget and not (self._swarmed and self._interrupted(deadline)):
            progress, turns = self._spent / self._budget, []
            # Once all have had two iterations, only families that can still join the committee fly.
            best = min(island.fitness for island in self.islands)
            for island in sorted(self.islands, key=lambda island: island.fitness):
                young = island.swarm is None or island.swarm.iteration < 1
                allowance = min(island.batch, self._budget - self._spent)
                if allowance and (young or island.fitness <= 1.3 * best):
                    turns.append((island, allowance, progress))
                    self._spent += allowance

            def advance(turn: tuple[Island, int, float]) -> list[tuple[Array, Trial]]:
                return turn[0].advance(jobs, *turn[1:], deadline, turn[0] is self.islands[0])

            found = each(advance, turns, jobs.local and len(turns) > 1)
            for (island, _, _), results in zip(turns, found, strict=True):
                labels = [axis.label for axis in island.family.axes]
                for point, trial in results:
                    self._record(trial, dict(zip(labels, point.tolist(), strict=True)))
                    self._swarmed += [trial] * trial.complete
            most = max(
                KEPT_DECISIONS
                // (len(self._on_sample.scorer.y) * (2 + class_count(self.data) ** 2 // 4)),
                20,
            )
            if len(self._swarmed) > most:
                self._swarmed = sorted(self._swarmed, key=lambda trial: trial.fitness)[:most]
            watcher.on_progress((self._spent - start) / (self._budget - start))
            watcher.on_update(self.history)
        self._interrupted(deadline)

    def _race(self, deadline: float) -> None:
        """Successive halving: the best go on to four times the rows, with a nearby variant each."""
        goal, size, count = min(self.plan.effort.race, len(self.data)), len(self._on_sample.data), 6
        while size < 0.75 * goal and not self._interrupted(deadline):
            size = goal if 6 * size > goal else 4 * size
            part = self.data.part(self.data.sample(size))
            validation = self._validation(part, 5, int(np.clip(15_000 // size, 1, 5)))
            fitness = np.array([trial.fitness for trial in self.finalists])
            leaders = [t.candidate for t in committee.choose(self.finalists, fitness, count)]
            work = [(c, None, deadline) for leader in leaders for c in (leader, _nearby(leader))]
            with Jobs(validation) as jobs:
                trials = [t for t in jobs.map(Validation.trial, work) if t and t.complete]
            validation.forget()
            for trial in trials:
                self._record(trial, {})
            if trials:
                self.validation, self.finalists = validation, trials
            count = max(count // 2, self.committee_size // 2 + 1)
            monitor.current().on_progress(size / goal)
            monitor.current().on_update(self.history)
        self._interrupted(deadline)
