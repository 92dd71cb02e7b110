import make_help


def test_the_pages_are_current():
    """If this fails, run tools/make_help.py."""
    pages = make_help.pages()
    assert len(pages) == 17
    for name, text in pages.items():
        assert (make_help.FOLDER / name).read_text(encoding="utf-8") == text
        assert name == "index.html" or (make_help.FOLDER / name).with_suffix(".png").is_file()
