"""One run into one folder: claim it, compute what is missing, write the results and draw the report."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import files
from ..engine import netcdf
from ..engine.backends.schedule import Progress
from ..engine.description import describe
from ..engine.execution import beacon
from ..engine.forecast import Forecast
from ..engine.inspection import origins
from ..engine.run import Run
from ..engine.settings import Settings
from ..engine.study import Study
from ..engine.values import digest
from ..errors import InputError, RunError
from ..formats import FORMAT_VERSION, upgraded
from ..spec import building
from ..spec.composing import Spec
from ..spec.editing import COUNTS
from . import folders, history, manifest, presenting, published, unfinished
from .folders import RESULTS, Author
from .presenting import Drawn, Presenter

if TYPE_CHECKING:
    import xarray as xr

# With no store, work waits here, within the output folder, until the results are written. Memory stays bounded.
SCRATCH = Path(manifest.PRIVATE, "scratch")


@dataclass(frozen=True)
class Product:
    """What became of a run. `drawn` is None when its work was only submitted, or only described.

    `account` holds sentences on what was reused, computed again and set aside.
    """

    folder: Path
    was_held: bool = False
    drawn: Drawn | None = None
    is_dry: bool = False
    account: list[str] = field(default_factory=list)


def _run_to_disk(study: Study, settings: Settings, values: dict[str, Any] | None) -> Run:
    return Run(study, replace(settings, store=settings.store or SCRATCH), values)


def opened(folder: Path) -> "xr.Dataset":
    """The folder's results in today's format, read only as they are used."""
    if "format_version" not in (held := folders.attributes(folder)):
        raise InputError(f"{folder / RESULTS} is damaged, or is no result of hdsim")
    if held["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder / RESULTS} has format {held['format_version']}; upgrade hdsim to read it")
    stored = netcdf.dataset(folder / RESULTS)
    ds = upgraded(stored)
    if ds is not stored:
        ds.set_close(stored.close)
    # Labels read back as objects. As text they are what a run in memory gives.
    ds.coords.update(
        {name: one.variable.astype(str) for name, one in ds.coords.items() if one.dtype == object}
    )
    return ds


@dataclass(frozen=True)
class Production:
    """A run that is checked and ready. `run` is None for a spec with no model, `spec` for a study from Python."""

    run: Run | None
    spec: Spec | None = None
    presenter: Presenter | None = None

    @classmethod
    def of_study(cls, study: Study, settings: Settings) -> "Production":
        return cls(_run_to_disk(study, settings, None))

    @classmethod
    @contextmanager
    def of(cls, spec: Spec, settings: Settings | None = None) -> Iterator["Production"]:
        settings = settings or building.settings(spec)
        presenting.check(spec)
        with building.builder_of(spec) as builder:
            run = _run_to_disk(builder.study(), settings, spec.values) if spec.values.get("model") else None
            published.check(spec, run)
            yield cls(run, spec, builder.presenter())

    @property
    def _values(self) -> dict[str, Any]:
        return self.spec.values if self.spec else {}

    @property
    def identity(self) -> str:
        return (
            self.run.identity
            if self.run
            else digest(repr([self._values[key] for key in ("presenter", *COUNTS)]))
        )

    def close(self) -> None:
        if self.run:
            self.run.close()

    def claimant(self, on_wait: Callable[[Path], None] | None = None) -> folders.Claimant:
        spec = self.spec
        author = (
            Author(spec.values, spec.home) if spec else Author(describe(self.run.study) if self.run else {})
        )
        return folders.Claimant(
            self.identity, author, spec.name if spec and spec.is_as_shipped else None, on_wait
        )

    def is_complete_in(self, folder: Path, beacons: Path | None = None) -> bool:
        """Whether the folder has these very results, and they still hold."""
        held = folders.attributes(folder)
        if self.run is None:
            return held.get("identity") == self.identity
        return not (folder / manifest.REPLACING).exists() and self.run.holds(held, beacons)

    def into(
        self,
        wanted: Path,
        is_named: bool,
        progress: Progress | None = None,
        on_wait: Callable[[Path], None] | None = None,
        on_computed: Callable[[], None] | None = None,
    ) -> Product:
        """Fill `wanted`, or else a folder beside it unless it `is_named`. Results that it holds are only redrawn."""
        run = self.run
        has_store = bool(run and run.settings.store != SCRATCH)
        if run and has_store:
            folders.check_store(run.settings.store)
        with (
            self.claimant(on_wait).claim(wanted, is_named) as folder,
            beacon.folder() as beacons,
            closing(self),
        ):
            store = os.path.abspath(run.settings.store if has_store else folder / SCRATCH) if run else None
            is_clone = manifest.read(folder) is None and not (folder / RESULTS).exists()
            netcdf.check_name(folder / manifest.PRIVATE / RESULTS)
            manifest.Manifest(self.identity, self.spec, store, str(beacons), os.getcwd()).write(folder)
            if run:
                run.folder = folder
                unfinished.note_units(folder, run)
            if run and store and not has_store:
                run.use_store(Path(store), is_lasting=False)
            was_held, aside = self.is_complete_in(folder, beacons), None
            if run and not was_held and not self._compute(run, folder, progress, beacons):
                return Product(folder, is_dry=getattr(run.settings.backend, "dry_run", False))
            if on_computed:
                on_computed()
            if not was_held:
                aside = self._put_in_place(folder, is_clone)
            shutil.rmtree(folder / SCRATCH, ignore_errors=True)
            account = run.account(was_held) if run else []
            account += [f"The earlier results are now in {aside}."] if aside else []
            with opened(folder) as ds:
                drawn = presenting.draw(folder, ds, self.spec, self.presenter)
            return Product(folder, was_held, drawn, account=account)

    def forecast(self, wanted: Path, is_named: bool) -> tuple[Path, Forecast | None]:
        """The folder that the run would fill, and its cost. With a store, the pilot's work is kept there."""
        claimant = self.claimant()
        if is_named:
            claimant.check(wanted)
        free = (
            one
            for one in claimant.candidates(wanted)
            if not one.is_file() and not claimant.objection(one, False)
        )
        folder = wanted if is_named else next(free)
        if (run := self.run) is None:
            return folder, None
        if run.settings.store == SCRATCH:
            folders.lock_of(folder)
            run.use_store(folder / SCRATCH, is_lasting=False)
        run.folder = folder
        with beacon.folder() as beacons, closing(self):
            return folder, run.forecast(beacons)

    def _compute(self, run: Run, folder: Path, progress: Progress | None, beacons: Path) -> bool:
        is_dry = getattr(run.settings.backend, "dry_run", False)
        if folders.attributes(folder).get("identity") == self.identity and not is_dry:
            (folder / manifest.REPLACING).touch()
        return run.compute(progress, beacons)

    def _put_in_place(self, folder: Path, is_clone: bool) -> Path | None:
        """Write the results, and return where the earlier ones went. A clone has its report in Git."""
        # A lease can lapse, and some file systems lock a file only against runs on the same host.
        if (noted := manifest.read(folder)) and noted.identity != self.identity:
            raise RunError(
                f"output: a different run took {folder} while this one was at work; "
                "run the same command again, or name another folder"
            )
        new, aside = folder / manifest.PRIVATE / RESULTS, None
        self.run.write(new) if self.run else self._write_empty(new)
        self.close()
        if not (is_clone or history.are_alike(new, folder / RESULTS)):
            aside = history.set_aside(folder)
        files.replace(new, folder / RESULTS)
        (folder / manifest.REPLACING).unlink(missing_ok=True)
        unfinished.remove_partial(folder)
        return aside

    def _write_empty(self, path: Path) -> None:
        """The results of a spec with no model: only the attributes."""
        texts = {
            "spec": self._values,
            "seed": self._values["seed"],
            "versions": origins.versions(),
            "inputs": {},
        }
        attributes = {name: json.dumps(value) for name, value in texts.items()}
        with netcdf.created(path) as file:
            file.setncatts({**attributes, "identity": self.identity, "format_version": FORMAT_VERSION})
