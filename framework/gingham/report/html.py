"""The writer of `report.html` and of its figures as SVG files."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from typing import Any

from markupsafe import Markup

from gingham.report.methods import MethodsWriter
from gingham.report.model import Section
from gingham.report.rendering import read_template, render_template
from gingham.results.output_directory import (
    FIGURES_DIRECTORY,
    REPORT_FILE,
    SPEC_FILE,
    create_file_stems,
)
from gingham.results.records import Provenance

_MAX_SPEC_CHARACTERS = 30_000  # A spec can be long, because it lists labels passed from Python.


def write_report(
    sections: dict[str, Section], provenance: Provenance, spec: dict[str, Any], directory: Path
) -> None:
    """Write the report and its figures.

    Parameters
    ----------
    sections : dict of str to Section
        By analysis name.
    provenance : Provenance
    spec : dict
        The run spec, with all defaults resolved.
    directory : Path
        The result directory, which must already contain `spec.yaml`.
    """
    stems = create_file_stems(sections)
    (directory / FIGURES_DIRECTORY).mkdir()
    for name, section in sections.items():
        for figure in section.all_figures:
            path = directory / FIGURES_DIRECTORY / f"{stems[name]}.{figure.name}.svg"
            path.write_text(figure.svg, encoding="utf-8")
    spec_text = (directory / SPEC_FILE).read_text(encoding="utf-8")
    page = _render_page(sections, provenance, spec, spec_text)
    (directory / REPORT_FILE).write_text(page, encoding="utf-8")


def _render_page(
    sections: dict[str, Section], provenance: Provenance, spec: dict[str, Any], spec_text: str
) -> str:
    writer = MethodsWriter(spec, provenance)
    paragraphs = {
        name: writer.describe_analysis(name, section) for name, section in sections.items()
    }
    input_paths = [Path(record.source) for record in provenance.inputs.values()]
    style = read_template("page.css") + read_template("print.css")
    script = read_template("tables.js")
    return render_template(
        "page.html",
        sections=sections,
        stems=create_file_stems(sections),
        provenance=provenance,
        input_file_names=[path.name for path in input_paths if path.name != "memory"],
        input_descriptions={
            name: provenance.inputs[name].format_description() for name in sections
        },
        methods_paragraphs=paragraphs,
        references=writer.references,
        spec_lines=spec_text[:_MAX_SPEC_CHARACTERS].splitlines(),
        is_spec_truncated=len(spec_text) > _MAX_SPEC_CHARACTERS,
        is_repeatable="not_repeatable" not in spec,
        security_policy=_create_security_policy(style, script),
        style=Markup(style),
        script=Markup(script),
    )


def _create_security_policy(style: str, script: str) -> str:
    """Return a Content Security Policy that allows only `style`, `script` and inline images.

    It blocks network requests and injected scripts even if the escaping of a name fails.
    """
    style_hash, script_hash = (
        b64encode(sha256(source.encode()).digest()).decode() for source in (style, script)
    )
    return (
        f"default-src 'none'; img-src data:; style-src 'sha256-{style_hash}'; "
        f"script-src 'sha256-{script_hash}'; base-uri 'none'; form-action 'none'"
    )
