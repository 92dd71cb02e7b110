"""The search: swarms on a sample of the rows, then a race of their best on ever more rows."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypedDict

import numpy as np

from ..base import monitor
from ..base.arrays import Array
from ..base.jobs import Jobs
from ..base.threads import each, serial_blas
from . import committee
from .candidates import Candidate, Loss, Trial
from .islands import Explorer, Island, Proposal
from .learning import Learning, segments_of
from .machines import SHARED_ROWS, Machine
from .problem import Problem
from .sampling import MANY_ROWS
from .space import SPACES, WIDE, Space
from .stopping import interruptible
from .validation import Validation
from .widths import LearntTrees

KEPT_DECISIONS = 2**26  # numbers; past this, the worst trials give theirs up
BEHIND = 1.12  # times the best fitness, past which a family can't join the committee
RUNG = 6  # each rung of the race has at least this many times the rows of the one before
# A family goes on to the next rung with this weight in the committee. Learnt kernels are given as
# much, since their widths suit all the rows, which a sample doesn't show.
PROMOTED = 0.25


class Entry(TypedDict):
    """One candidate in the history."""

    evaluation: int
    family: str
    kernel: str
    C: float
    score: float
    fitness: float
    rows: int
    parameters: dict[str, float]


def history_entry(number: int, trial: Trial, unit: float, parameters: dict[str, float]) -> Entry:
    """`unit` brings an error to the target's units."""
    return Entry(
        evaluation=number,
        family=trial.candidate.family,
        kernel=str(trial.candidate.kernel),
        C=trial.candidate.C,
        score=unit * trial.score,
        fitness=trial.fitness,
        rows=trial.rows,
        parameters=parameters,
    )


Finished = tuple[int, Trial, Machine | None]


def _validated(validation: Validation, job: tuple[int, Candidate, float]) -> Finished | None:
    """None if the job's seconds ran out. It has a duration, as a worker's clock may differ."""
    place, candidate, seconds = job
    if seconds == math.inf:
        return place, *validation.trial_and_machine(candidate)
    with interruptible(time.monotonic() + seconds):
        return place, *validation.trial_and_machine(candidate)
    return None


def _validate_all(
    jobs: Jobs,
    candidates: Sequence[Candidate],
    deadline: float,
    keep: Callable[[int, Trial, Machine | None], None],
) -> None:
    """`keep` gets those that finish, in order, even if the rest are interrupted."""
    seconds, finished = deadline - time.monotonic(), list[Finished | None]()
    try:
        work = [(place, candidate, seconds) for place, candidate in enumerate(candidates)]
        jobs.map(_validated, work, finished.append)
    finally:
        for result in sorted(filter(None, finished), key=lambda result: result[0]):
            keep(*result)


class _Turn(NamedTuple):
    """An explorer's part in a round."""

    explorer: Explorer
    allowance: int
    found: list[tuple[Trial, dict[str, float]]]

    def evaluate(self, jobs: Jobs, deadline: float, proposals: Sequence[Proposal]) -> Array:
        """The explorer's `Evaluate`."""
        allowed = proposals[: self.allowance - len(self.found)]
        fitness = np.full(len(proposals), np.inf)

        def keep(place: int, trial: Trial, _: Machine | None) -> None:
            self.found.append((trial, allowed[place][1]))
            fitness[place] = trial.fitness

        _validate_all(jobs, [candidate for candidate, _ in allowed], deadline, keep)
        return fitness


def _nearby(candidate: Candidate) -> Candidate:
    """More rows bear a closer fit."""
    kernel = candidate.kernel
    if len(kernel.factors) == 1 and (gamma := getattr(kernel, "gamma", None)):
        kernel = kernel.replace(gamma=2 * gamma)
    return replace(candidate, kernel=kernel, C=1.5 * candidate.C)


def _neighbours(candidate: Candidate) -> list[Candidate]:
    """With another C, or another width if it was learnt."""
    found = [replace(candidate, C=factor * candidate.C) for factor in (3, 1 / 3)]
    if candidate.learnt is not None and not candidate.features:
        for factor in (2, 1 / 2):
            tuning = candidate.tuning._replace(gamma=factor * candidate.tuning.gamma)
            found.append(
                replace(candidate, tuning=tuning, kernel=tuning.of(candidate.learnt.final))
            )
    return found


class Search:
    """Holds all that is needed to carry on.

    After `run`, `finalists` are the complete trials of the last rung reached, `validation` is that
    rung, and `machines` has their first fold's models, if those were too slow to train again.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, plan = problem, problem.plan
        self._sample = self.validation = problem.validation(problem.sample_rows)
        sample = problem.data.part(problem.data.sample(plan.effort.sample))
        self._space = Space(sample, plan, problem.target)
        with serial_blas:
            self.explorers = SPACES[plan.space](self._space)
        self._must_learn = plan.space == "families"
        self._swarmed: list[Trial] = []
        self.finalists: list[Trial] = []
        self.machines: dict[Trial, Machine] = {}
        self.history: list[Entry] = []
        self.cut_short = False
        self._budget = self._spent = 0

    def _record(self, trial: Trial, parameters: dict[str, float]) -> None:
        unit = self.problem.score_unit
        self.history.append(history_entry(len(self.history) + 1, trial, unit, parameters))

    def _renew(self) -> None:
        for explorer in self.explorers:
            if isinstance(explorer, Island):
                explorer.renew()

    def run(self, seconds: float) -> None:
        """Spend one more budget of evaluations, within `seconds`."""
        began, races = time.monotonic(), not self._sample.is_whole
        self._budget = self._spent + self.problem.plan.effort.evaluations
        self._renew()
        try:
            jobs = Jobs(self._sample, self.problem.suits_threads)
            with monitor.stage(0, 0.5 if races else 1), jobs:
                self._explore(jobs, began + seconds * (0.5 if races else 1))
        finally:
            self._sample.forget()
        self.validation, self.finalists, self.machines = self._sample, self._swarmed, {}
        if not self.finalists:
            raise ValueError("No candidate gave a model: the kernel overflows. Scale the features.")
        if races:
            with monitor.stage(0.5, 1), interruptible(began + seconds) as stage:
                self._race(began + seconds)
            self.cut_short |= stage.is_cut

    def _explore(self, jobs: Jobs, deadline: float) -> None:
        with interruptible(deadline) as stage:
            if self._must_learn:
                if not self._swarmed:  # learning takes a while, so have something to fall back on
                    self._round(jobs, self.explorers, deadline, (self._budget - self._spent) // 2)
                self._add_learnt_families()
            while self._spent < self._budget:
                monitor.checkpoint()
                best = min(explorer.fitness for explorer in self.explorers)
                going = [e for e in self.explorers if e.is_young or e.fitness <= BEHIND * best]
                # Those that have had no turn go first, then the best.
                going.sort(key=lambda e: e.fitness if e.fitness < np.inf else -1.0)
                if not self._round(jobs, going, deadline, self._budget - self._spent):
                    break
        self.cut_short = stage.is_cut
        if self.cut_short and not self._swarmed:  # however short the time is, there is a model
            self._renew()
            self._round(jobs, self.explorers[:1], math.inf, 1)

    def _add_learnt_families(self) -> None:
        if (segments := segments_of(self.problem.data)) is not None:
            learnt = Learning(self.problem, segments).kernels()
            families = [
                family
                for number, (kernels, exponent) in enumerate(learnt)
                for family in self._space.learnt_families(kernels, exponent, number)
            ]
            self.explorers[1:1] = self._space.islands(families, len(self.explorers))
        self._must_learn = False

    def _round(self, jobs: Jobs, explorers: Sequence[Explorer], deadline: float, most: int) -> bool:
        """A turn for each explorer, with `most` candidates in all. False if none wanted one."""
        progress, turns = self._spent / self._budget, []
        for explorer in explorers:
            if allowance := min(explorer.batch, most):
                turns.append(_Turn(explorer, allowance, []))
                self._spent, most = self._spent + allowance, most - allowance

        def advance(turn: _Turn) -> None:
            turn.explorer.advance(partial(turn.evaluate, jobs, deadline), progress)

        try:
            each(advance, turns, jobs.local and jobs.threads)
        finally:
            self._keep([result for turn in turns for result in turn.found])
        return bool(turns)

    def _keep(self, results: list[tuple[Trial, dict[str, float]]]) -> None:
        for trial, parameters in results:
            self._record(trial, parameters)
        self._swarmed += [trial for trial, _ in results if trial.complete]
        if self._swarmed:
            most = max(KEPT_DECISIONS // (4 * self._swarmed[0].outputs().size), 20)
            if len(self._swarmed) > most:
                self._swarmed = sorted(self._swarmed, key=lambda trial: trial.fitness)[:most]
        effort, watcher = self.problem.plan.effort, monitor.current()
        watcher.on_progress(1 - (self._budget - self._spent) / effort.evaluations)
        watcher.on_update(self.history)

    def _entrants(self, count: int) -> list[Candidate]:
        """The best of each family that has earned a place on the next rung, best first."""
        plan, claims = self.problem.plan, defaultdict[str, float](float)
        chosen = committee.choose(self.finalists, self.validation, plan.committee_size)
        for trial, weight in zip(chosen.trials, chosen.weights.mean(axis=0), strict=True):
            claims[trial.candidate.family] += weight
        entrants: list[tuple[float, Candidate]] = []
        ranked = sorted(self.finalists, key=lambda trial: -trial.fitness)
        for family, best in {t.candidate.family: t.candidate for t in ranked}.items():
            if best.learnt is None:
                entrants += [(claims[family], best), (0.7 * claims[family], _nearby(best))]
            else:
                # Trees are costly to race, and seldom gain with more rows if they add nothing here.
                is_idle = isinstance(best.learnt, LearntTrees) and not claims[family]
                is_promoted = best.loss is Loss.SMOOTH and not is_idle
                entrants.append((claims[family] + PROMOTED * is_promoted, best))
        entrants.sort(key=lambda entrant: -entrant[0])
        least = min(PROMOTED * min(3 / count, 1), entrants[0][0])
        return [candidate for claim, candidate in entrants[:count] if claim >= least]

    def _race(self, deadline: float) -> None:
        sizes = [self.problem.fold_rows]
        while sizes[0] > 5 * RUNG * self._sample.size:
            sizes.insert(0, min(sizes[0] // RUNG, SHARED_ROWS))
        for size in sizes:
            monitor.checkpoint()
            count = self.problem.plan.effort.finalists
            if size < sizes[-1]:
                count += 1
            elif size > MANY_ROWS or self.problem.data.X.shape[1] > WIDE:
                count = (count + 1) // 2
            self._rung(self.problem.validation(size), self._entrants(count), deadline)
            monitor.current().on_progress(size / sizes[-1])
        if polished := self.problem.plan.effort.polished:
            # What suits a sample may not suit all the rows.
            chosen = committee.choose(self.finalists, self.validation, polished)
            nearby = [own for trial, _ in chosen.members for own in _neighbours(trial.candidate)]
            self._rung(self.validation, nearby, deadline)

    def _rung(self, validation: Validation, entrants: list[Candidate], deadline: float) -> None:
        """Its trials become the finalists, as soon as there is one."""

        def keep(_: int, trial: Trial, machine: Machine | None) -> None:
            self._record(trial, {})
            if not trial.complete:
                return
            if self.validation is not validation:
                self.validation, self.finalists, self.machines = validation, [], {}
            self.finalists.append(trial)
            if machine:
                self.machines[trial] = machine

        try:
            with Jobs(validation) as jobs:
                if jobs.local and validation.size > SHARED_ROWS:
                    for place, candidate in enumerate(entrants):
                        keep(place, *validation.trial_and_machine(candidate))
                else:
                    _validate_all(jobs, entrants, deadline, keep)
        finally:
            validation.forget()
        monitor.current().on_update(self.history)
        monitor.checkpoint()
