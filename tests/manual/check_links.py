"""A hook for MkDocs that warns of the broken links that MkDocs itself lets pass, and so fails a strict build.

Those are links to a heading that does not exist, links from the pages in the repository's root, and pages that the
navigation leaves out.
"""

import logging
import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CODE = re.compile(r"^```.*?^```|`[^`\n]*`", re.MULTILINE | re.DOTALL)
LOCAL_LINK = re.compile(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)")

log = logging.getLogger("mkdocs.plugins.check_links")
anchors: dict[Path, set[str]] = {}


def on_nav(nav: Any, files: Any, **_: object) -> None:
    listed = {page.file.src_path for page in nav.pages}
    for file in files.documentation_pages():
        if file.src_path not in listed:
            log.warning("%s is not in the navigation of mkdocs.yml", file.src_path)


def on_page_content(html: str, page: Any, **_: object) -> None:
    anchors[Path(page.file.abs_src_path).resolve()] = set(re.findall(r' id="([^"]+)"', html))


def on_post_build(**_: object) -> None:
    for source in [*anchors, *ROOT.glob("*.md")]:
        prose = CODE.sub("", source.read_text(encoding="utf-8"))
        for path, anchor in LOCAL_LINK.findall(prose):
            target = (source.parent / path).resolve() if path else source
            if not target.exists():
                log.warning("%s links to %s, which does not exist", source.relative_to(ROOT), path)
            elif anchor and target in anchors and anchor not in anchors[target]:
                log.warning("%s links to %s#%s, which is no heading", source.relative_to(ROOT), path, anchor)
    anchors.clear()
