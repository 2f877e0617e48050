"""Writing measured tables into the docs."""

import re
from collections.abc import Iterable, Sequence

from irtstudy.paths import BUNDLE

DOCS = BUNDLE / "docs"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def publish(page: str, topic: str, text: str) -> None:
    """Print `text`, and put it between <!-- topic --> and <!-- end --> in docs/`page`."""
    print(text, flush=True)
    path = DOCS / page
    place = re.compile(rf"(<!-- {topic} -->\n).*?(<!-- end -->)", re.DOTALL)
    content, found = place.subn(lambda m: f"{m[1]}{text.strip()}\n{m[2]}", path.read_text("utf-8"))
    if not found:
        raise LookupError(f"docs/{page} has no place for {topic}")
    path.write_text(content, "utf-8")
