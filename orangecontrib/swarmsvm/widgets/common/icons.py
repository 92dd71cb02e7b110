from importlib.resources import files


def icon(name: str) -> str:
    """An absolute path: in an editable install, the icons are not under the package."""
    return str(files("orangecontrib.swarmsvm.icons") / f"{name}.svg")
