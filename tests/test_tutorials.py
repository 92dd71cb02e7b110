"""What the tutorials' notes promise. test_installed.py runs every one of them."""

import lessons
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
