"""Writes the example workflows from tools/lessons: all of them, or those whose numbers follow."""

import sys
from pathlib import Path

import canvas
import lessons

FOLDER = Path(__file__).parent.parent / "tutorials"

if __name__ == "__main__":
    canvas.isolate()
    wanted = [int(number) for number in sys.argv[1:]]
    for lesson in lessons.every():
        if not wanted or lesson.number in wanted:
            lesson.make().save(FOLDER / lesson.file_name)
