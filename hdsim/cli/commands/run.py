"""`hdsim run`: one spec, or with --multirun one run for each combination of swept values."""

import os
import re
from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError, RunError, suggestion
from ...spec import catalogue, composing, interpolation, overrides
from ...spec.composing import Spec
from ...spec.overrides import Override
from ...spec.reading import SUFFIXES
from ...spec.sources import SpecSource
from .. import complain, startup

MAX_LABEL = 100


class Planned(NamedTuple):
    """A run of the command line. `label` tells it from the others of a multirun, unless its `output` does."""

    spec: Spec
    label: str
    has_own_output: bool = False


def _is_source(word: str) -> bool:
    if word.lower().endswith(SUFFIXES) and os.path.isfile(os.path.expanduser(word)):
        return True
    is_home = word.startswith(("~/", "~\\"))
    return "=" not in word and (is_home or not word.startswith("~"))


def _configured(name: str | None, folder: str | None) -> SpecSource:
    """The spec that --config-name and --config-path name. Its code may also be in the current folder."""
    name = name or "config"
    path = Path(os.path.expanduser(folder or ""), name)
    files = [path] if path.suffix.lower() in SUFFIXES else [Path(f"{path}{suffix}") for suffix in SUFFIXES]
    found = next(filter(os.path.isfile, files), None)
    is_shipped = not (found or folder) and name in catalogue.group("experiment")
    return SpecSource(name if is_shipped else found or files[0], [os.getcwd()])


def _check_one(names: list[str]) -> None:
    if len(names) > 1:
        raise InputError(
            f"{names[0]!r} and {names[1]!r} cannot both be the spec; an override is key=value, "
            "with no space around the '=' or in a list"
        )


def _source(words: list[str], arguments: Namespace) -> SpecSource | None:
    """The spec that the command names, other than by `experiment=`."""
    option = arguments.config_name or arguments.config_path
    _check_one([option, *words] if option else words)
    if option:
        return _configured(arguments.config_name, arguments.config_path)
    return SpecSource(words[0]) if words else None


def _composed(source: SpecSource | None, changes: list[Override]) -> Spec:
    """`experiment=` names a shipped experiment, unless the spec has a config group of that name."""
    if source and source.options("experiment"):
        return composing.compose(source, changes, store=True)
    named = [one for one in changes if one.key == "experiment"]
    if any(one.is_sweep for one in named):
        raise InputError("experiment takes one name; add --multirun for a run of each")
    names = [*([source.word] if source else []), *(str(one.value) for one in named)]
    if not names:
        raise InputError(
            "experiment: say what to run, as in hdsim run study.yaml or hdsim run experiment=NAME; see hdsim list"
        )
    _check_one(names)
    return composing.compose(source or names[0], [one for one in changes if one not in named], store=True)


def _globbed(source: SpecSource | None, override: Override) -> Override:
    if source:
        return source.globbed(override)
    return override.globbed(list(catalogue.group(override.key))) if override.is_glob else override


@interpolation.one_moment()
def _plan(arguments: Namespace) -> list[Planned]:
    words = [word for word in arguments.words if _is_source(word)]
    changes = overrides.parse_all(word for word in arguments.words if word not in words)
    source = _source(words, arguments)
    if not arguments.multirun:
        return [Planned(_composed(source, changes), "")]
    changes = [_globbed(source, one) for one in changes]
    specs: dict[str, Spec] = {}
    for number, run in enumerate(overrides.sweeps(changes)):
        swept = ",".join(one.text for one, typed in zip(run, changes, strict=True) if typed.is_sweep)
        label = re.sub(r"[^\w=.,+-]+", "_", swept).encode()[:MAX_LABEL].decode(errors="ignore")
        specs[f"{label}-{number}" if label in specs else label] = _composed(source, run)
    outputs = {os.path.normpath(str(spec.options["output"])).casefold() for spec in specs.values()}
    return [Planned(spec, label, len(outputs) == len(specs) > 1) for label, spec in specs.items()]


def _destination(run: Planned) -> tuple[Path, bool]:
    """The folder that a run asks for, and whether the user named it."""
    from ...outputs import folders

    if run.spec.options["output"] is None:
        return folders.ROOT / "-".join(filter(None, [run.spec.name, run.label])), False
    output = folders.as_folder(run.spec.options["output"])
    # A run stays in the folder that it has filled before, whose tables a paper may include.
    is_labelled = not run.has_own_output or os.path.isdir(output / run.label)
    return output / (run.label if is_labelled else ""), True


def _check(run: Planned) -> None:
    from ...outputs.running import Production

    folder, is_named = _destination(run)
    with Production.of(run.spec) as production:
        if is_named:
            production.claimant().check(folder)


def _perform(run: Planned) -> int:
    from ...outputs.running import Production
    from .. import terminal

    def say_waiting(folder: Path) -> None:
        complain(f"waiting for the same run, already at work in {folder}")

    with (
        terminal.resumable(),
        Production.of(run.spec) as production,
        terminal.progress(run.label or run.spec.name) as progress,
    ):
        is_last_of_the_users_code = not (run.label or production.presenter)
        on_computed = startup.load_report if is_last_of_the_users_code else None
        outcome = production.into(*_destination(run), progress, say_waiting, on_computed)
    return terminal.show_outcome(outcome, with_tables=not run.label)


def _show(run: Planned, package: str | None) -> None:
    import yaml

    shown: Any = {
        key: value for key, value in {**run.spec.values, **run.spec.options}.items() if key != "origin"
    }
    for key in package.split(".") if package and package != "_global_" else ():
        known = shown if isinstance(shown, dict) else {}
        if key not in known:
            raise InputError(f"--package: the spec has no {package}; {suggestion(key, known)}")
        shown = shown[key]
    style: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "default_flow_style": None}
    print(yaml.safe_dump(shown, explicit_start=True, **style), end="")


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 1 else "under 1 s"


def _forecast(run: Planned) -> None:
    from rich.filesize import decimal

    from ...engine.backends.local import Local, usable_cores
    from ...outputs.running import Production
    from ..terminal import counted

    with Production.of(run.spec) as production:
        folder, cost = production.forecast(*_destination(run))
    print(f"{run.label or run.spec.name}, into {folder}")
    if not (cost and production.run):
        print("It simulates nothing.")
        return
    settings = production.run.settings
    each = f"{cost.replicates_per_cell:,} in each cell{'' if settings.precision is None else ' at first'}"
    print(f"cells:       {cost.cells:,}, with {counted(cost.methods, 'method')}")
    print(f"replicates:  {each}; {cost.replicates:,} in all, counting each method's")
    print(
        f"stored:      {cost.stored:,} ({cost.stored / cost.replicates:.0%}), and {cost.piloted:,} more by this pilot"
    )
    time = f"{_duration(cost.core_seconds)} on one core"
    if isinstance(settings.backend, Local) and (workers := settings.workers or usable_cores()) > 1:
        time = f"{_duration(cost.core_seconds / workers)} on {workers} workers ({time})"
    print(
        f"time:        {time}" + (f", from {counted(cost.timed_cells, 'cell')}" if cost.timed_cells else "")
    )
    print(f"size:        {decimal(cost.result_bytes)} of results, and about as much in the store")
    if settings.precision is not None:
        factor = settings.replicates / cost.replicates_per_cell
        print(f"Under precision=, a cell may go on to {settings.replicates:,}: {factor:,.0f} times as much.")


def main(arguments: Namespace) -> int:
    is_shown = arguments.show or arguments.cfg
    if (arguments.package or arguments.resolve) and not is_shown:
        raise InputError("--package and --resolve go with --cfg job")
    runs = _plan(arguments)
    if is_shown:
        for run in runs if arguments.show else ():
            _check(run)
        for run in runs:
            _show(run, arguments.package)
        return 0
    if arguments.plan:
        for run in runs:
            _forecast(run)
        return 0
    if len(runs) == 1:
        return _perform(runs[0])
    for run in runs:
        _check(run)
    status = 0
    for run in runs:
        try:
            status |= _perform(run)
        except RunError as error:
            if arguments.debug:
                raise
            complain(f"{run.label}: {error}")
            status = 1
    return status
