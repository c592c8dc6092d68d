#!/usr/bin/env python3
"""Gathers the `cpp` blocks of the manual's pages into source files, which main.cpp then runs.

A block is one of three kinds:

- A block with `int main(` is a whole program, and ends with that function. It runs once.
- A block that starts with `struct` or `template` declares something for the later blocks of its page.
- Any other block is the body of a function that has `const fusel::context& ctx`. It runs on one device and on three.

A block's `#include` lines move to the top of the source file. If the line "It prints:" and a `text` block follow a
block, they give what it must write to `std::cout`.
"""

import argparse
import json
import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

BLOCK = re.compile(
    r"^ *```cpp\n(?P<code>.*?)^ *```\n(\nIt prints:\n\n```text\n(?P<output>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)
INCLUDE = re.compile(r"^ *#include (<.*?>).*$", re.MULTILINE)
DECLARATION = re.compile(r"(\s*//.*\n)*\s*(struct|template)\b")
INTEROP_HEADERS = ("<fusel/interop/", "<vexcl/")


@dataclass
class Block:
    line: int  # of the first line of code
    code: str  # without its `#include` lines
    output: str | None


@dataclass
class Page:
    path: Path
    headers: list[str]
    blocks: list[Block]

    def name(self) -> str:
        return self.path.relative_to(ROOT).as_posix()

    def needs_interop(self) -> bool:
        return any(header.startswith(INTEROP_HEADERS) for header in self.headers)


def read_page(path: Path) -> Page:
    text = path.read_text(encoding="utf-8")
    page = Page(path.resolve(), [], [])
    for match in BLOCK.finditer(text):
        line = text.count("\n", 0, match.start("code")) + 1
        page.headers += INCLUDE.findall(match["code"])
        page.blocks.append(Block(line, INCLUDE.sub("", match["code"]), match["output"]))
    return page


def block_source(page: Page, block: Block) -> str:
    place = f"#line {block.line} {json.dumps(page.path.as_posix())}\n"
    if "int main(" in block.code:
        # Only the real `main` may end without a `return`.
        start, _, end = block.code.rpartition("}")
        definition = f"{place}{start}return 0; }}{end}"
        run = "manual::program(main)"
    elif DECLARATION.match(block.code):
        return place + block.code
    else:
        definition = f"void body([[maybe_unused]] const fusel::context& ctx) {{\n{place}{block.code}}}\n"
        run = "manual::on_one_device_and_three(body)"

    output = "std::nullopt" if block.output is None else json.dumps(block.output, ensure_ascii=False)
    registration = f'const bool added = manual::add({{"{page.name()}", {block.line}, {run}, {output}}});\n'
    return f"namespace line_{block.line} {{\n{definition}{registration}}}\n"


def page_source(page: Page) -> str:
    namespace = re.sub(r"\W", "_", page.name())
    blocks = "".join(block_source(page, block) for block in page.blocks)
    return f"namespace {namespace} {{\n{blocks}}}\n"


def write_source(path: Path, pages: list[Page]) -> None:
    headers = dict.fromkeys(header for page in pages for header in page.headers)
    includes = "".join(f"#include {header}\n" for header in headers)
    source = f'#undef NDEBUG\n{includes}#include "prelude.hpp"\n' + "".join(map(page_source, pages))
    # A file that keeps its date is not compiled again.
    if not path.exists() or path.read_text(encoding="utf-8") != source:
        path.write_text(source, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", type=Path, nargs="+")
    parser.add_argument("--into", type=Path, nargs="+", required=True, help="the source files that share the pages")
    parser.add_argument("--interop-into", type=Path, help="a source file for the pages that include another library")
    arguments = parser.parse_args()

    pages = [read_page(path) for path in arguments.pages]
    if arguments.interop_into:
        write_source(arguments.interop_into, [page for page in pages if page.needs_interop()])
        pages = [page for page in pages if not page.needs_interop()]
    for first, path in enumerate(arguments.into):
        write_source(path, pages[first :: len(arguments.into)])


if __name__ == "__main__":
    main()
