#!/usr/bin/env python3
"""Checks that tools/kernel-diff works on the working tree, and that its corpus reaches every kind of kernel."""

import contextlib
import io
import pathlib
import re
import runpy
import subprocess
import sys
import unittest

ROOT = pathlib.Path(__file__).resolve().parent.parent
TOOL = ROOT / "tools" / "kernel-diff"


def run_tool(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, TOOL, *arguments], stdout=subprocess.PIPE, text=True, check=False)


class KernelDiff(unittest.TestCase):
    def test_the_corpus_launches_every_kernel_that_the_generator_names(self) -> None:
        shown = run_tool("--show")
        self.assertEqual(shown.returncode, 0)
        self.assertEqual(set(re.findall(r"// throws: .*|// driver: .* has no answer .*", shown.stdout)), set())
        generator = "".join(file.read_text(encoding="utf-8") for file in (ROOT / "include/fusel/codegen").rglob("*.?pp"))
        without_comments = re.sub(r"^//.*", "", generator, flags=re.MULTILINE)
        named = set(re.findall(r'"(fusel_[a-z_]+)"', without_comments))
        self.assertIn("fusel_assign", named)
        self.assertEqual(named - set(re.findall(r"^//   launch (\w+)", shown.stdout, re.MULTILINE)), set())

    def test_a_version_does_not_differ_from_itself(self) -> None:
        compared = run_tool(str(ROOT), "--device", "nvidia")
        self.assertRegex(compared.stdout, r"^0 of \d+ cases differ")
        self.assertEqual(compared.returncode, 0)

    def test_a_change_that_several_cases_share_is_shown_once(self) -> None:
        tool = runpy.run_path(str(TOOL))
        first, second, third = (tool["Case"](name, "cpu", 1) for name in ("first", "second", "third"))
        old = {first: ["one", "x = 1;"], second: ["two", "x = 1;"], third: ["three"]}
        new = {first: ["one", "x = 2;"], second: ["two", "x = 2;"], third: ["three"]}
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            self.assertEqual(tool["print_differences"](old, new, False), 2)
        self.assertIn("=== first [cpu x 1], and 1 more", printed.getvalue())
        self.assertEqual(printed.getvalue().count("-x = 1;\n+x = 2;\n"), 1)

    def test_an_unknown_commit_or_case_is_an_error(self) -> None:
        self.assertEqual(run_tool("no-such-commit").returncode, 2)
        self.assertEqual(run_tool("--show", "--only", "no such case").returncode, 2)


if __name__ == "__main__":
    unittest.main()
