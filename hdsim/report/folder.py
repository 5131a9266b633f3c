"""One experiment's folder: its summary, tables, figures, claims and page."""

import functools
import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..errors import InputError
from ..formats import METHOD, upgraded
from .claims.verdicts import VERDICTS, Claim
from .default import items_of_means
from .items import Item, Section, Text, in_sections
from .outline import report_parts
from .partial import marked, marked_rows, partial_note
from .render import aside
from .render.figures import DPI, PRINT_DPI, Figure
from .render.pages import encoded, html, load_templates, write_files
from .render.palette import Palette
from .render.printing import Journal
from .render.tables import Table, csv_of
from .standard import Asked, performance_table
from .stats.frames import as_dataset
from .stats.problems import ProblemCount, alike, count_problems, problem_rows, tallies
from .stats.summary import means
from .stats.tally import Tally, tally_of
from .stats.tidy import tidy

RECORD = "report.json"
PAGE_ROWS = 300
PROBLEM_ROWS = 10
# Only such names are ever deleted, whatever an edited record may list.
OURS = re.compile(r"(tables|figures)/[\w-]+\.\w+|(summary|performance|problems|claims)\.csv")

Files = dict[str, str | bytes]


@dataclass(frozen=True)
class Page:
    """What `write_report` wrote.

    Attributes
    ----------
    title : str
        The report's title.
    path : Path
        Its page, `report.html`.
    files : list of Path
        Every file that was written.
    tables : list of Table
        Its tables, in the order of the page.
    claims : list of Claim
        Its claims, each marked with its section.
    tally : Tally
        The failures and warnings of the run.
    """

    title: str
    path: Path
    files: list[Path]
    tables: list[Table]
    claims: list[Claim]
    tally: Tally


def write_report(
    ds: xr.Dataset | pd.DataFrame,
    folder: str | Path,
    items: Iterable[Item] | None = None,
    *,
    opening: Iterable[Item] = (),
    title: str = "Results",
    command: str = "",
    description: str = "",
) -> Page:
    """Write the report of a result into a folder: its summary, tables, figures and claims, and a page that shows them.

    Everything is drawn before anything is written. A file of the previous report that this one lacks is deleted,
    unless it was edited. Other files in the folder are left alone.

    Parameters
    ----------
    ds : Dataset or DataFrame
        A result, or a table of replicates that `as_result` can read.
    folder : path
        Where to write. It is made if it does not exist.
    items : iterable, optional
        What a presenter yields: any of `Section`, `Text`, `Table`, `Figure`, `Claim`, `Palette` and `Journal`. By
        default, `default_items(ds)`.
    opening : iterable
        Items to put before those, such as a remark or the result of `published_items`.
    title, description : str
        The heading of the page, and a paragraph under it.
    command : str
        The command that made the result, which the page shows.

    Returns
    -------
    Page

    Raises
    ------
    InputError
        If an item is of another kind, two sections share a title, or two palettes or journals disagree.
    RunError
        If a file cannot be written.

    Notes
    -----
    If the result's spec has `performance:`, the report also has `performance.csv` and a table of those measures.

    If the result has the attribute `partial`, which is a sentence about an unfinished run, every file carries that
    sentence. Each figure has it across its top, and each CSV file in a column `partial`. Every simulated value in
    a table is then followed by its number of replicates.

    Examples
    --------
    >>> import hdsim
    >>> from hdsim import report
    >>> methods = {"largest": lambda data: data.max(axis=1)}
    >>> ds = hdsim.run(hdsim.Study(lambda rng, size, n: rng.normal(size=(size, n)), {"n": [5, 20]}, methods))
    >>> page = report.write_report(ds, "maxima", [report.table("means", "The mean maximum", ds["estimate"])])
    >>> sorted(path.name for path in page.files)
    ['means.csv', 'means.md', 'means.tex', 'report.html', 'report.json', 'summary.csv']
    """
    folder, ds = Path(folder), as_dataset(ds)
    estimates, asked, partial = means(ds), Asked.of(ds), partial_note(ds)
    items = [*opening, *(items_of_means(ds, estimates, asked) if items is None else items)]
    if asked and not any(isinstance(item, Table) and item.name == "performance" for item in items):
        items.insert(0, performance_table(asked))
    items = [marked(item, partial) for item in in_sections(items)]
    titles = Counter(item.title for item in items if isinstance(item, Section))
    if repeated := [title for title, count in titles.items() if count > 1 or not title]:
        raise InputError(f"presenter: each Section needs a title of its own, which {repeated[0]!r} is not")
    files: Files = {}
    palette, journal = _palette(ds, items), _journal(items)
    figures = [item for item in items if isinstance(item, Figure)]
    finish = aside.begun([functools.partial(figure.render, palette, journal) for figure in figures])
    load_templates("base.html", "parts.html", "report.html")  # While another process may be drawing.

    def add_rows(name: str, frame: pd.DataFrame) -> None:
        files[name] = csv_of(marked_rows(frame, partial))

    if estimates:
        counts = tallies(ds)
        add_rows("summary.csv", tidy(estimates, "mean", counts))
        if asked:
            add_rows("performance.csv", tidy(asked.estimates, "value", counts))
    shown = [item for item in items if not isinstance(item, Claim | Palette | Journal)]
    drawn = iter(finish())
    sections = [_section(item, files, drawn, journal) for item in shown]
    claims = [item for item in items if isinstance(item, Claim)]
    if claims:
        add_rows("claims.csv", claims_frame(claims))
    found, problems = count_problems(ds), None
    if found:
        add_rows("problems.csv", _problems_table(ds, found).data)
        problems = _problems_table(ds, alike(found, within_cells=True)).grid(PROBLEM_ROWS)
    counted = tally_of(ds, found)
    record = {
        "title": f"{title} (partial)" if partial else title,
        **({"partial": partial} if partial else {}),
        "description": description,
        "command": command,
        "seed": str(ds.attrs.get("seed", "")) if estimates else "",
        "replicates": ds.sizes.get("replicate", 0),
        "is_precision": bool(json.loads(ds.attrs.get("spec", "{}")).get("precision")),
        "failed": counted.failed,
        "warned": counted.warned,
        "problems": problems,
        "sections": sections,
        "claims": [asdict(claim) for claim in claims],
        "files": {name: _digest(content) for name, content in files.items()},
    }
    files["report.html"] = html(
        "report.html",
        page=record,
        parts=report_parts(record),
        verdicts=VERDICTS,
        versions=json.loads(ds.attrs.get("versions", "{}")),
    )
    previous = _previous_files(folder)
    # Stale files go first: where file names ignore case, a new file may be an old one.
    _delete(folder, {name: digest for name, digest in previous.items() if name not in files})
    files = {RECORD: json.dumps(record, ensure_ascii=False, indent=1) + "\n", **files}
    write_files(folder, files)
    tables = [item for item in items if isinstance(item, Table)]
    written = [folder / name for name in files]
    return Page(title, folder / "report.html", written, tables, claims, counted)


def claims_frame(claims: Iterable[Claim]) -> pd.DataFrame:
    """Claims as rows."""
    return pd.DataFrame(map(asdict, claims), columns=[field.name for field in fields(Claim)])


def _problems_table(ds: xr.Dataset, found: list[ProblemCount]) -> Table:
    frame = problem_rows(ds, found)
    frame["replicates"] = [
        " ".join(map(str, one.replicates)) + " …" * (one.count > len(one.replicates)) for one in found
    ]
    note = "Summaries leave out what failed and keep what warned. hdsim replay runs one replicate again."
    return Table("problems", "Failures and warnings", frame, note)


def _palette(ds: xr.Dataset, items: list[Item]) -> Palette:
    """The presenter's palette, if it has one, with every method of the result."""
    palettes = [item for item in items if isinstance(item, Palette)]
    if any(palette.numbers != palettes[0].numbers for palette in palettes):
        raise InputError("presenter: it yielded two different palettes, and one serves a whole report")
    methods = np.ravel(upgraded(ds).coords.get(METHOD, [])).tolist()
    return (palettes[0] if palettes else Palette()).including(map(str, methods))


def _journal(items: list[Item]) -> Journal:
    journals = {item for item in items if isinstance(item, Journal)}
    if len(journals) > 1:
        raise InputError("presenter: it yielded two different Journals, and one serves a whole report")
    return journals.pop() if journals else Journal()


def _section(item: Item, files: Files, drawn: Iterator[aside.Files], journal: Journal) -> dict[str, Any]:
    """Add an item's files, and return what a page needs to show it. `drawn` has each figure's in turn."""
    if isinstance(item, Section):
        return {"kind": "heading", "heading": asdict(item)}
    if isinstance(item, Text):
        return {"kind": "text", "text": item.text}
    if isinstance(item, Table):
        stem = free_stem("tables/", item.name, "table", files)
        files |= {f"{stem}.csv": item.csv(), f"{stem}.md": item.markdown(), f"{stem}.tex": item.latex()}
        return {"kind": "table", "stem": stem, **item.grid(PAGE_ROWS)}
    if isinstance(item, Figure):
        stem = free_stem("figures/", item.name, "figure", files)
        rendered = next(drawn)
        files |= {f"{stem}.{kind}": content for kind, content in rendered.items()}
        pixels = (int.from_bytes(rendered["png"][at : at + 4]) for at in (16, 20))  # PNG's header.
        width, height = (count * DPI // PRINT_DPI if journal.width else count for count in pixels)
        further = [kind for kind in rendered if kind not in ("png", "pdf")]
        return {
            "kind": "figure",
            "stem": stem,
            "title": item.title,
            "note": item.note,
            "width": width,
            "height": height,
            **({"formats": further} if further else {}),
        }
    hint = (
        "; write `yield from` before each(...)"
        if isinstance(item, Iterable) and not isinstance(item, str)
        else ""
    )
    raise InputError(
        f"presenter: it yielded a {type(item).__name__}, not a Section, Table, Figure, Text, Claim, Palette or "
        f"Journal{hint}"
    )


def free_stem(prefix: str, name: str, default: str, files: Iterable[str]) -> str:
    """A name that is safe on any file system and in any link, and not yet taken."""
    slug = re.sub(r"[^\w-]+", "_", name, flags=re.ASCII).strip("_-")[:80] or default
    if re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", slug, re.IGNORECASE):  # Windows keeps these for devices.
        slug += "_"
    taken = {path.rpartition(".")[0].lower() for path in files}
    stems = (f"{prefix}{slug}" + f"-{copy}" * (copy > 1) for copy in range(1, len(taken) + 2))
    return next(stem for stem in stems if stem.lower() not in taken)


def _digest(content: str | bytes) -> str:
    # Git may change the line ends of a committed table.
    return hashlib.sha256(encoded(content).replace(b"\r\n", b"\n")).hexdigest()[:16]


def _previous_files(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / RECORD).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _delete(folder: Path, digests: dict[str, str]) -> None:
    for name, digest in digests.items():
        path = folder / name
        if OURS.fullmatch(name) and path.is_file() and _digest(path.read_bytes()) == digest:
            path.unlink(missing_ok=True)
            if path.parent != folder:
                with suppress(OSError):  # It is not empty.
                    path.parent.rmdir()
