"""What the tutorials' notes promise. test_installed.py runs every one of them."""

import canvas
import lessons
import numpy as np
from make_tutorials import FOLDER


def test_the_files_are_current(tmp_path):
    """If this fails, run tools/make_tutorials.py."""
    every = lessons.every()
    assert len({lesson.number for lesson in every}) == len(every)
    assert [lesson.file_name for lesson in every] == sorted(p.name for p in FOLDER.glob("*.ows"))
    for lesson in every:
        lesson.make().save(tmp_path / "fresh.ows")
        assert (tmp_path / "fresh.ows").read_text("utf-8") == (FOLDER / lesson.file_name).read_text(
            "utf-8"
        )


def opened(number):
    return canvas.Workflow(next(FOLDER.glob(f"{number:02}-*.ows")))


def test_the_kernel_trick_shows_a_line_and_islands():
    with opened(3) as workflow:
        explorer = workflow.widgets["Explore RBF"]

        def boundaries(notch):
            explorer.narrowing.slider.setValue(notch)
            workflow.settle()
            return explorer.frame.drawing.boundaries

        (line,) = boundaries(-30)
        length, width = np.linalg.svd(line - line.mean(axis=0))[1]
        assert width < 0.02 * length
        assert sum(np.allclose(ring[0], ring[-1]) for ring in boundaries(16)) >= 5


def test_balanced_weights_catch_more_survivors():
    with opened(5) as workflow:
        plain, balanced = (
            workflow.widgets[title].held_out.grid.rows for title in ("Equal weights", "Balanced")
        )
        for actual in (0, 1):  # more false alarms, and more survivors
            assert int(balanced[actual][2]) > int(plain[actual][2])


def test_the_words_that_weigh_most_are_opinions():
    from orangecontrib.swarmsvm.evaluation.reviews import OPINIONS

    with opened(14) as workflow:
        ticks = workflow.widgets["Linear SVM"].bars.getAxis("left")._tickLevels[0]
        assert {word for _, word in ticks[:8]} <= set(", ".join(OPINIONS).split(", "))


def test_no_setting_is_lost_on_opening(capsys):
    """Orange prints a failed migration, and falls back on the widget's defaults."""
    with opened(8) as workflow:
        assert not workflow.widgets["Test and Score"].cv_stratified
    assert "Traceback" not in capsys.readouterr().err
