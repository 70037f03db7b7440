"""The manual's pages, and the examples in them."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, *languages):
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```", page.read_text(), re.S | re.M)
    return [(language, textwrap.dedent(text)) for language, text in found if language in languages]


def shell_lines(page):
    """Each command, on one line. In a `console` block, those are the lines with a prompt."""
    lines = []
    for language, text in blocks(page, "sh", "console"):
        lines += re.findall(r"^\$ (.+)" if language == "console" else r"^[^#\n].*", text.replace("\\\n", " "), re.M)
    return [re.sub(r" +#.*", "", line) for line in lines]
