"""The parts that the widgets share."""

import canvas
import numpy as np
import pytest
from harness import widget_classes
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import Table

from orangecontrib.swarmsvm.widgets.common.axes import LEAST_LABELS, PlainAxis, log_ticks
from orangecontrib.swarmsvm.widgets.common.plots import Plot


@pytest.mark.parametrize("name", widget_classes())
@pytest.mark.filterwarnings("error")
def test_a_widget_opens_without_warnings_and_never_clips_its_panel(widget, name):
    from AnyQt.QtWidgets import QToolButton

    window = widget(name).it
    window.show()
    canvas.wait_until(lambda: True)
    for button in window.controlArea.findChildren(QToolButton):
        if button.text() == "More settings":
            button.click()
    canvas.wait_until(lambda: True, turns=10)
    assert window.controlArea.width() <= window.controlArea.parentWidget().width()
    assert window.minimumSizeHint().width() <= 1300 and window.minimumSizeHint().height() <= 680


def test_apply_waits_for_the_button(widget):
    trainer = widget("Fast SVM", auto_apply=False).send("Data", Table("iris"))
    assert trainer.output("Model") is not None
    assert trainer.edit("C", 5.0).output("Learner").params["C"] == 1
    trainer.it.apply_button.button.click()
    assert trainer.wait().output("Learner").params["C"] == 5


@given(st.floats(-20, 20), st.floats(1e-4, 40))
def test_a_log_axis_has_labels_however_short(low, decades):
    ticks = np.log10(log_ticks(low, low + decades, 12))
    assert LEAST_LABELS <= len(ticks) <= 13
    assert low - 1e-9 <= ticks.min() and ticks.max() <= low + decades + 1e-9


def test_axes_write_numbers_out():
    axis = PlainAxis("left")
    assert axis.tickStrings([0, 2.5e5], 1, 2.5e5) == ["0", "250,000"]
    assert axis.tickStrings([1990, 2000], 1, 10) == ["1990", "2000"]


def test_the_legend_is_beside_a_plot_that_was_never_shown():
    plot = Plot()
    for number in range(3):
        plot.line([0, 1], [0, number], number, f"Line {number}")
    assert plot.legend.geometry().left() >= plot.plotItem.vb.geometry().right()


def test_a_report_has_room_for_the_names_on_an_unopened_tab(widget):
    trainer = widget("Fast SVM", kernel="linear").send("Data", Table("iris"))
    trainer.report()
    needed = trainer.it.fontMetrics().horizontalAdvance("petal length")
    assert trainer.it.bars.getAxis("left").width() >= 0.9 * needed
