#!/usr/bin/env python3
"""Draws the guides' pictures anew, by running each guide's `python` blocks on the files that its program wrote.

Run the manual's tests first. The blocks need NumPy and Matplotlib.
"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SAVED_PICTURE = re.compile(r'savefig\("(.*?)"\)')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder in which the tests ran, such as build/test")
    build = parser.parse_args().build

    for guide in sorted((ROOT / "docs/guides").glob("*.md")):
        folder = build / "tests/manual/files" / guide.relative_to(ROOT)
        for script in PYTHON_BLOCK.findall(guide.read_text(encoding="utf-8")):
            subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)
            for picture in SAVED_PICTURE.findall(script):
                shutil.copyfile(folder / picture, guide.parent / picture)


if __name__ == "__main__":
    main()
