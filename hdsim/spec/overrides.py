"""Overrides in Hydra's grammar, forgiving where that grammar would refuse what people type."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, NoReturn

from ..errors import InputError
from . import reading

MAX_SWEEP = 1_000_000
MAX_RUNS = 10_000
FORM = re.compile(r"(?P<sign>\+\+|\+|~|)(?P<key>[^=]+)(=(?P<value>.*))?", re.DOTALL)
# These are text as typed, whatever commas, brackets or accents it holds.
LITERAL = re.compile(r"output|store|description")
COUNT = re.compile(r"0|[1-9][0-9]{0,30}")  # Reading one needs no Hydra, which takes 0.07 s to load.
# Hydra wants quotes around accents and these signs, so they pass through its parser in disguise.
UNPARSABLE = re.compile(r"[^\x00-\x7f]|[<>&~!^#;]|M(?=ASKED_)")
MASKED = re.compile(r"MASKED_(\d+)_")
EXPRESSION = re.compile(r"exclude|derived\..+")
RANGE = re.compile(r"\brange\s*\((?:[^()]|\([^()]*\))*\)")


@dataclass(frozen=True)
class Override:
    """`key=value`. A sweep such as `1,2` or `range(1,4)` has the list of its values as `value`."""

    key: str
    value: Any
    text: str
    sign: str = ""
    is_sweep: bool = False

    @property
    def path(self) -> list[str]:
        return self.key.split(".")

    @property
    def is_glob(self) -> bool:
        return self.is_sweep and not isinstance(self.value, list)

    def globbed(self, names: list[str]) -> "Override":
        """A `glob(...)` as the sweep over those of the names that it matches."""
        if not (found := self.value.filter(names)):
            advice = "" if names else f", since there is no folder {self.key}/ of YAML files beside the spec"
            raise InputError(f"{self.key}: {self.text.partition('=')[2]} matches no name{advice}")
        return replace(self, value=found)

    def choices(self) -> list["Override"]:
        """One override for each value of a sweep."""
        if not self.is_sweep:
            return [self]
        return [given(self.key, value, self.sign) for value in self.value]


def spelt(value: Any) -> str:
    """A value as an override that reads back as it."""
    if isinstance(value, list):
        return f"[{','.join(map(spelt, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{spelt(item)}" for key, item in value.items()) + "}"
    if not isinstance(value, str):
        return "null" if value is None else repr(value).lower()
    if re.fullmatch(r"[A-Za-z_][\w.-]*", value, re.ASCII) and value.lower() not in (
        "true",
        "false",
        "null",
        "inf",
        "nan",
    ):
        return value
    return "'" + re.sub(r"(\\*)('|$)", lambda found: 2 * found[1] + (found[2] and r"\'"), value) + "'"


def given(key: str, value: Any, sign: str = "") -> Override:
    """An override from a Python value."""
    value = reading.plain(value, key)
    return Override(key, value, f"{sign}{key}={spelt(value)}", sign)


def _unmasked(value: Any) -> Any:
    value = getattr(value, "text", value)  # A sweep keeps its quoted texts wrapped.
    if isinstance(value, list):
        return [_unmasked(item) for item in value]
    if isinstance(value, dict):
        return {_unmasked(str(key)): _unmasked(item) for key, item in value.items()}
    return MASKED.sub(lambda found: chr(int(found[1])), value) if isinstance(value, str) else value


def _value(key: str, text: str) -> tuple[Any, bool]:
    """What follows the `=`, and whether it is a sweep."""
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.core.override_parser.types import Glob, RangeSweep
    from hydra.errors import HydraException

    masked = UNPARSABLE.sub(lambda found: f"MASKED_{ord(found[0])}_", text)
    try:
        parsed = OverridesParser.create().parse_override(f"key={masked}")
    except (HydraException, RecursionError):
        is_open = text.count("[") > text.count("]")
        advice = (
            "leave no space in a list, or quote it"
            if is_open
            else "write 1, [1,2], range(1,9,2) or 'some text'"
        )
        raise InputError(f"{key}: cannot read {text!r}; {advice}") from None
    if not parsed.is_sweep_override():
        return _unmasked(parsed.value()), False
    if not (parsed.is_choice_sweep() or parsed.is_range_sweep()):
        raise InputError(f"{key}: {text!r} has no list of values; write [1,2,3] or range(1,4)")
    sweep: Any = parsed.value()
    if isinstance(sweep, Glob):
        return Glob(_unmasked(sweep.include), _unmasked(sweep.exclude)), True
    if not isinstance(sweep, RangeSweep):
        return _unmasked(list(parsed.sweep_iterator())), True
    if not (re.search(r"\bsort\s*\(", text) and (inner := RANGE.search(text))):
        return _range(key, sweep), True
    # Hydra sorts a range by swapping its ends, which changes the values unless the step divides its length.
    values, _ = _value(key, inner[0])
    if not 0 < len(values) <= MAX_RUNS:
        raise InputError(f"{key}: sort takes a range of 1 to {MAX_RUNS:,} values")
    return _value(key, text.replace(inner[0], f"choice({spelt(values)[1:-1]})"))


def _range(key: str, sweep: Any) -> list[Any]:
    """In exact decimals. Hydra's own floats would let range(0,0.4,0.1) reach its stop."""
    bounds = (sweep.start, sweep.stop, sweep.step)
    start, stop, step = (Decimal(str(one)) for one in bounds)
    if not (
        step and all(one.is_finite() for one in (start, stop, step)) and (stop - start) / step <= MAX_SWEEP
    ):
        raise InputError(f"{key}: a range needs a step that gives at most {MAX_SWEEP:,} values")
    kind = int if all(isinstance(one, int) for one in bounds) else float
    return [kind(start + count * step) for count in range(math.ceil((stop - start) / step))]


def refuse_hydra(setting: str) -> NoReturn:
    """Hydra composes the spec and does not run it, so its own settings would do nothing."""
    if "launcher" in setting:
        advice = "hdsim shares out the work itself; write backend=slurm, backend=dask or workers=4"
    elif re.search(r"\bdir\b", setting):
        advice = "name the folder of the results with output="
    elif re.search(r"\b(sweeper|mode)\b", setting):
        advice = "sweep with an axis of the grid, or with --multirun"
    else:
        advice = "Hydra only composes the spec, so its own settings have no effect; remove them"
    raise InputError(f"{re.split('[=:]', setting)[0]}: {advice}")


def parse(text: str) -> Override:
    """One override as typed."""
    form = FORM.fullmatch(text)
    if not form or "" in form["key"].split(".") or (form["value"] is None and form["sign"] != "~"):
        raise InputError(
            f"{text!r} is no override; write key=value, with no space around the '=' or in a list"
        )
    sign, key, typed = form["sign"], form["key"], form["value"]
    if re.match(r"hydra[./]", key):
        refuse_hydra(key)
    if sign == "~" or typed == "null":
        return Override(key, None, text, sign)
    if not typed:
        raise InputError(f"{key}: no value follows the '='")
    is_quoted = len(typed) > 1 and typed[0] == typed[-1] and typed[0] in "'\""
    if LITERAL.fullmatch(key):
        return Override(key, typed[1:-1] if is_quoted else typed, text, sign)
    if EXPRESSION.fullmatch(key) and not is_quoted and typed[0] not in "[{":
        return Override(key, typed, text, sign)
    if COUNT.fullmatch(typed):
        return Override(key, int(typed), text, sign)
    value, is_sweep = _value(key, typed)
    return Override(key, value, text, sign, is_sweep)


def parse_all(overrides: str | Iterable[str | Override] | Mapping[str, Any]) -> list[Override]:
    """Overrides from their texts, or from a dict such as `{"grid.n": [10, 20]}`."""
    if isinstance(overrides, Mapping):
        return [
            given(key.lstrip("+~"), value, key[: len(key) - len(key.lstrip("+~"))])
            for key, value in overrides.items()
        ]
    items = [overrides] if isinstance(overrides, str) else overrides
    return [one if isinstance(one, Override) else parse(str(one)) for one in items]


def sweeps(overrides: list[Override]) -> list[list[Override]]:
    """The overrides of each run of a multirun: the product of the sweeps."""
    for one in overrides:
        if one.is_sweep and not one.value:
            raise InputError(f"{one.key}: the sweep is empty")
    count = math.prod(len(one.value) for one in overrides if one.is_sweep)
    if count > MAX_RUNS:
        raise InputError(
            f"--multirun: {count:,} runs are past the limit of {MAX_RUNS:,}; make them axes of the grid"
        )
    return [list(run) for run in itertools.product(*(one.choices() for one in overrides))]
