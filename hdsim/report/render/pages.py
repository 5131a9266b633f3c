"""Filling the HTML templates, and putting files on disk whole."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ...errors import RunError
from ...files import replacing
from .formulas import with_pictures


@cache
def _templates() -> Any:
    import jinja2

    return jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )


def load_templates(*names: str) -> None:
    """Compile templates before they are needed."""
    for name in names:
        _templates().get_template(name)


def html(template: str, **values: Any) -> str:
    """A page in which every value is escaped, and every formula typeset."""
    return with_pictures(_templates().get_template(template).render(**values))


def encoded(content: str | bytes) -> bytes:
    """A file's bytes."""
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Write each file beside its place and rename it, so that a reader never sees half of one."""
    for name, content in files.items():
        path = folder / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as partial:
                partial.write_bytes(encoded(content))
        except OSError as error:
            raise RunError(f"output: cannot write {path}: {error.strerror}") from error
