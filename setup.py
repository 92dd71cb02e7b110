"""The package layout; everything else is in pyproject.toml."""

from setuptools import find_namespace_packages, setup

PACKAGE = "orangecontrib.swarmsvm"
MAPPED = {
    f"{PACKAGE}.icons": "icons",
    f"{PACKAGE}.tutorials": "tutorials",
    f"{PACKAGE}.help": "docs/help",
}

setup(
    packages=[
        *find_namespace_packages(include=[f"{PACKAGE}*"], exclude=["*.__pycache__"]),
        *MAPPED,
    ],
    package_dir={PACKAGE: "orangecontrib/swarmsvm", **MAPPED},
    package_data={name: ["*.svg", "*.ows", "*.html", "*.png"] for name in MAPPED},
)
