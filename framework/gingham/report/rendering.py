"""The Jinja environment, which escapes all text that the templates insert."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from gingham.report.model import Section
from gingham.results.formatting import escape_unprintable_characters, shorten_name


def read_template(name: str) -> str:
    """Return the text of the file `name` in the templates directory."""
    return (files("gingham.report") / "templates" / name).read_text(encoding="utf-8")


def render_template(name: str, **variables: object) -> str:
    """Render the template `name` with `variables`."""
    return _create_environment().get_template(name).render(variables)


def render_notebook(sections: Mapping[str, Section]) -> str:
    """Return the start of the report as an HTML fragment, with no script or style sheet."""
    return render_template("notebook.html", sections=sections)


@cache
def _create_environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(read_template),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_escape_unprintable_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"shorten_name": shorten_name, "format_integer": "{:,}".format}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def _escape_unprintable_text(value: object) -> object:
    """Escape the control characters of a plain string, and return any other value unchanged."""
    return (
        escape_unprintable_characters(value)
        if isinstance(value, str) and not isinstance(value, Markup)
        else value
    )
