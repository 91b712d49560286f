"""Conversion of plain text and NumPy-style docstrings to Markdown."""

import re
from collections.abc import Sequence
from textwrap import dedent, indent

_SPECIAL_CHARACTER = re.compile(r"[\\*|]|<(?![ =])|\](?=\()|(?<!\w)_")
_CODE_SPAN = re.compile(r"(``.+?``|`[^`]+`)", re.DOTALL)
_SECTION_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_LIST_SECTIONS = ("Parameters", "Attributes", "Returns", "Yields", "Raises", "Warns", "See Also")


def escape_text(text: str) -> str:
    """Return `text` on one line, with the characters that Markdown would interpret escaped."""
    return _escape_characters(" ".join(text.split()))


def format_table_code(code: str) -> str:
    """Format `code` as a code span for a table, in which a bare `|` would end the column."""
    delimiter = "`" * (1 + max(map(len, re.findall("`+", code)), default=0))
    return delimiter + code.replace("|", r"\|") + delimiter


def format_code_block(code: str, language: str) -> str:
    """Format `code` as a fenced code block."""
    return f"```{language}\n{code}\n```"


def format_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Format a table whose values are already escaped."""
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def format_docstring(docstring: str) -> str:
    """Convert a dedented NumPy-style docstring to Markdown."""
    introduction, *sections = _SECTION_HEADING.split(docstring)
    blocks = [_format_paragraphs(introduction)]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        format_body = _format_entries if title in _LIST_SECTIONS else _format_paragraphs
        blocks += [f"**{title}**", format_body(body)]
    return "\n\n".join(filter(None, blocks))


def _format_entries(section_body: str) -> str:
    """Format each `name : type` line and its indented description as a list item."""
    items = []
    for entry in re.split(r"\n(?=\S)", section_body.strip()):
        signature, _, description = entry.partition("\n")
        name, _, type_name = signature.partition(" : ")
        item = f"- `{name.strip('`')}`" + (f" ({_escape_prose(type_name)})" if type_name else "")
        if description.strip():
            item += ":\n" + indent(_format_paragraphs(dedent(description)), "  ")
        items.append(item)
    return "\n".join(items)


def _format_paragraphs(text: str) -> str:
    """Format doctests and indented paragraphs as code blocks, and escape all others."""
    blocks = []
    for paragraph in filter(None, re.split(r"\n{2,}", text.strip("\n"))):
        if paragraph.startswith(">>>"):
            blocks.append(format_code_block(paragraph, "pycon"))
        elif paragraph.startswith(" "):
            blocks.append(format_code_block(dedent(paragraph), "text"))
        else:
            blocks.append(_escape_prose(paragraph))
    return "\n\n".join(blocks)


def _escape_prose(text: str) -> str:
    """Escape `text` outside its code spans, and any `#` or `>` that starts a line."""
    segments = _CODE_SPAN.split(text)
    segments[::2] = [
        re.sub(r"(?<=\n)[#>]", r"\\\g<0>", _escape_characters(segment)) for segment in segments[::2]
    ]
    return "".join(segments)


def _escape_characters(text: str) -> str:
    return _SPECIAL_CHARACTER.sub(r"\\\g<0>", text)
