"""Progress bars, on standard error and at a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int, int], None]  # given how many are done, and how many there are


@contextmanager
def progress_bars(hidden: bool = False) -> Iterator[Callable[[str], Advance]]:
    """Gives a function that adds a bar with a name."""
    if hidden or not sys.stderr.isatty():
        yield lambda name: lambda done, total: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:

        def add(name: str) -> Advance:
            task = bars.add_task(escape(name), total=None)
            return lambda done, total: bars.update(task, completed=done, total=total)

        yield add


@contextmanager
def progress_bar(name: str, hidden: bool = False) -> Iterator[Advance]:
    with progress_bars(hidden) as add:
        yield add(name)
