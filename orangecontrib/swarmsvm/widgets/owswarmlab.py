"""Swarm Lab: the optimisers on test functions, one run to watch or many to compare."""

from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.widget import Output
from scipy.optimize import OptimizeResult

from ..base.arrays import Array
from ..base.settings import SEED, Spec
from ..optimizers import FUNCTIONS, METHODS
from ..optimizers.minimize import EVALUATIONS, METHOD, PARTICLES
from ..optimizers.race import Race, flight, race, relief
from ..optimizers.scouts import SCOUTS
from ..presenters.tables import table_of
from .common.base import SwarmWidget
from .common.icons import icon
from .common.player import Player
from .common.plots import Grid, Plot, figure

ITERATIONS = 150
SHARED = {
    "mode": Spec(
        "watch",
        "Mode",
        "Watch one run in two dimensions, or race many.",
        choices={"watch": "Watch", "race": "Race"},
    ),
    "function": Spec(
        "rastrigin",
        "Function",
        "The landscape to minimise.",
        choices={k: f.title for k, f in FUNCTIONS.items()},
    ),
}
WATCH = {
    "method": METHOD,
    "predator": Spec(
        True, "Predator", "It chases the leader, and now and then scares a particle away."
    ),
    "scout_local": Spec(True, "Local scout", "The best particle tries a small step."),
    "scout_opposition": Spec(
        True, "Opposition scout", "The worst particle tries the far side of the swarm."
    ),
    "scout_boundary": Spec(False, "Boundary scout", "The second best tries a wall of the box."),
}
IDEAS = {
    "sppo": "The predator-prey swarm, with two scouts that try moves of their own.",
    "ppo": "A particle swarm with a predator, which now and then scares a particle away.",
    "pso": "Each particle is drawn to its own best position and to the leader's.",
    "hmrpso": "Particles jump about between their best and the leader's; those that rest mutate.",
    "de": "Each member tries a third's position plus the difference between two others.",
    "fsde": "Each member searches near a good member at first, and later near its own best.",
}
RACE = {
    **{
        f"race_{name}": Spec(name in ("sppo", "pso", "de"), title, IDEAS[name])
        for name, title in METHODS.items()
    },
    "dimensions": Spec(10, "Dimensions", "The thesis uses 40.", 2, 100, True),
    "evaluations": replace(EVALUATIONS, default=10_000, low=100, high=2_000_000),
    "runs": Spec(5, "Runs", "Of each optimiser, each with another seed.", 1, 100, True),
}
LAST = {"particles": replace(PARTICLES, advanced=True), "seed": SEED}
# name -> symbol, colour and size; bright, since they lie on a dark landscape in either theme
MARKS = {
    "particles": ("o", "#ffffff", 9),
    "best": ("star", "#ffd400", 18),
    "predator": ("t1", "#ff3b3b", 18),
    "local": ("d", "#4dff88", 13),
    "opposition": ("s", "#ff8cf0", 11),
    "boundary": ("t", "#ffa640", 13),
}


class OWSwarmLab(SwarmWidget):
    """Needs no input: it runs again whenever a setting changes."""

    name = "Swarm Lab"
    description = "Watch a swarm search a landscape, or race several optimisers."
    icon = icon("swarm-lab")
    priority = 210
    keywords = "optimisation, pso, predator, differential evolution, teaching"

    OPTIONS = SHARED | WATCH | RACE | LAST
    SIZE = (960, 600)
    graph_name = "plot.plotItem"

    class Outputs:
        results = Output("Results", Table, default=True)
        convergence = Output("Convergence", Table)

    def __init__(self) -> None:
        super().__init__()
        self.frames: list[OptimizeResult] = []
        self._marks: dict[str, pg.ScatterPlotItem] = {}
        self.form = self.add_form(gui.vBox(self.controlArea, True), self.OPTIONS, self.restart)
        self.controlArea.layout().addStretch()
        self.buttonsArea.layout().addWidget(self.stop_button)
        self.plot, self.player, self.grid = Plot(), Player(10), Grid()
        self.grid.setMaximumHeight(185)
        self.player.moved.connect(self._show_frame)
        for widget, stretch in (
            (self.sentence, 0),
            (self.plot, 1),
            (self.player, 0),
            (self.grid, 0),
        ):
            self.mainArea.layout().addWidget(widget, stretch)
        self.restart()

    def _irrelevant(self) -> set[str]:
        if self.mode == "race":
            return set(WATCH)
        scouts = {f"scout_{name}" for name in SCOUTS}
        return set(RACE) | {"sppo": set(), "ppo": scouts}.get(self.method, scouts | {"predator"})

    def restart(self) -> None:
        """Show the controls of the current mode, and start its run."""
        self.form.hide_rows(self._irrelevant())
        self.player.setVisible(self.mode == "watch")
        self.grid.setVisible(self.mode == "race")
        self.reset("Running…")
        function, values = FUNCTIONS[self.function], self.values()
        common = {"particles": self.particles, "seed": self.seed}
        if self.mode == "watch":
            scouts = [name for name in SCOUTS if values[f"scout_{name}"] and self.method == "sppo"]
            options = {"method": self.method, "scouts": scouts, "predator": self.predator, **common}
            self.run(lambda: (relief(function), flight(function, ITERATIONS, **options)), None)
        elif methods := [name for name in METHODS if values[f"race_{name}"]]:
            sizes = values["dimensions"], values["evaluations"], values["runs"]
            self.run(lambda: race(function, methods, *sizes, **common), None)
        else:
            self.sentence.setText("Tick at least one optimiser.")

    def show_result(self, result: Race | tuple[Array, list[OptimizeResult]]) -> None:
        if isinstance(result, Race):
            self._show_race(result)
        else:
            heights, self.frames = result
            self._show_landscape(heights)

    def _show_landscape(self, heights: Array) -> None:
        function = FUNCTIONS[self.function]
        low, width = function.low, function.high - function.low
        self.plot.begin("x₁", "x₂")
        shades = pg.ColorMap([0, 0.5, 1], ["#06122b", "#1f4f86", "#7fa9c9"])
        self.plot.image(heights, (low, low, width, width), colorMap=shades, levels=(0, 1))
        self.plot.setRange(xRange=(low, low + width), yRange=(low, low + width), padding=0.02)
        self._marks = {}
        for name in ("particles", *self.frames[-1].marks, "best"):
            symbol, tone, size = MARKS[name]
            self._marks[name] = marks = pg.ScatterPlotItem(
                symbol=symbol, brush=tone, pen="#333333", size=size
            )
            self.plot.addItem(marks)
            label = f"{name} scout" if name in SCOUTS else name
            self.plot.name_in_legend(marks, label.capitalize())
        self.player.load(len(self.frames), 0)
        self._show_frame(0)

    def _show_frame(self, number: int) -> None:
        frame = self.frames[number]
        for name, points in {"particles": frame.population, "best": frame.x, **frame.marks}.items():
            self._marks[name].setData(pos=np.atleast_2d(points))
        self.sentence.setText(
            f"Iteration {frame.nit}: the best value so far is {frame.fun:.4g}. Darker is lower."
        )

    def _show_race(self, found: Race) -> None:
        means = {
            METHODS[method]: curves.mean(axis=0) for method, curves in found.best_values.items()
        }
        finals = {METHODS[method]: curves[:, -1] for method, curves in found.best_values.items()}
        is_log = all((mean >= 0).all() for mean in means.values())
        self.plot.begin("Evaluations", "Mean best value", log_y=is_log)
        for number, (name, mean) in enumerate(means.items()):
            self.plot.line(
                found.evaluations, np.maximum(mean, 1e-32) if is_log else mean, number, name
            )
        order = sorted(finals, key=lambda name: finals[name].mean())
        rows = [
            [name, *(figure(f(finals[name])) for f in (np.mean, np.std, np.median, np.min))]
            for name in order
        ]
        self.grid.fill(["Optimiser", "Mean", "Deviation", "Median", "Best"], rows)
        self.sentence.setText(
            f"The lowest mean over {self.runs} runs is {rows[0][1]}, by {order[0]}."
        )
        runs, marks = len(finals[order[0]]), len(found.evaluations)
        self.Outputs.results.send(table_of("Results", {
            "Optimiser": np.repeat(list(finals), runs).tolist(),
            "Run": list(range(1, runs + 1)) * len(finals),
            "Best value": np.concatenate(list(finals.values())).tolist(),
        }))  # fmt: skip
        self.Outputs.convergence.send(table_of("Convergence", {
            "Optimiser": np.repeat(list(means), marks).tolist(),
            "Evaluations": found.evaluations.tolist() * len(means),
            "Mean best value": np.concatenate(list(means.values())).tolist(),
        }))  # fmt: skip

    def clear_result(self) -> None:
        self.player.pause()
        self.player.load(0, 0)
        self.plot.begin("", "")
        self.grid.fill([], [])
        self.Outputs.results.send(None)
        self.Outputs.convergence.send(None)

    def send_report(self) -> None:
        self.report_options(name for name in self.OPTIONS if name not in self._irrelevant())
        self.report_sentence()
        self.report_plot("", self.plot)
        self.grid.report_to(self)

    def onDeleteWidget(self) -> None:
        self.player.pause()
        super().onDeleteWidget()
