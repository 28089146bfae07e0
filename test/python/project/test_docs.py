"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[3]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def program(page, language="python"):
    """The page's blocks in `language` as one script, each on the lines that it has in the page."""
    lines = []
    for token in tokens(page):
        if token.type == "fence" and token.info.strip() == language:
            lines += [""] * (token.map[0] + 1 - len(lines)) + token.content.splitlines()
    return "\n".join(lines)


def links(page):
    children = (child for token in tokens(page) for child in token.children or ())
    return [
        target for child in children if (target := child.attrGet("href") or child.attrGet("src"))
    ]


def anchors(page):
    found = tokens(page)
    titles = (found[n + 1].content for n, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [p for p in PAGES if p.exists() and program(p)], ids=name_of)
def test_examples_run(page, tmp_path):
    """Its shell commands run after its Python, on the files that this wrote."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    options = {"cwd": tmp_path, "env": {**os.environ, "PATH": path}, "timeout": 600}
    for language, command in {"python": [sys.executable], "sh tested": ["sh", "-e"]}.items():
        (script := tmp_path / "example").write_text(program(page, language))
        done = subprocess.run([*command, script], capture_output=True, text=True, **options)
        assert done.returncode == 0, f"line numbers are those of {name_of(page)}:\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_relative_links_resolve(page):
    for link in map(urlsplit, links(page)):
        if link.scheme:
            continue
        target = page.parent / unquote(link.path) if link.path else page
        assert target.exists(), link.geturl()
        if link.fragment and target.suffix == ".md":
            assert link.fragment in anchors(target), link.geturl()


def test_the_readme_lists_every_page():
    listed = {(ROOT / urlsplit(link).path).resolve() for link in links(PAGES[0])}
    assert [name_of(page) for page in PAGES[1:] if page not in listed] == []
