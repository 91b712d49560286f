"""Reader for transaction files, in which each line lists the item numbers of one row."""

import re
from pathlib import Path

import numpy as np

from gingham import GinghamError, Matrix
from gingham.backends import IntArray
from gingham.data.text import read_text
from gingham.errors import format_value
from gingham.interfaces import Reader
from gingham.plugins.readers.common import add_gzip_suffixes

_COMMENT = re.compile(r"^ *[#%@].*\n", re.MULTILINE)
_TITLE = re.compile(r"\A(?: *\n| *[^\d\s+-].*\n)*")
_INVALID_ITEM = re.compile(r"[^0-9 \n]|[0-9]{19}")
_LUCS_KDD_ITEM_COUNT = re.compile(r"\.D(\d{1,7})\.N\d+", re.IGNORECASE)
_SEPARATORS_TO_SPACES = str.maketrans("\t,;", "   ")


class Transactions(Reader):
    """Reader for a sparse binary matrix of transactions by items."""

    name = "transactions"
    summary = "FIMI and LUCS-KDD files, which list the item numbers of each row on a line."
    suffixes = add_gzip_suffixes(".dat", ".num", ".fimi")

    def read(self, path: Path, set_aside: list[str]) -> Matrix:
        """Read the transactions, with the item numbers as column names."""
        from scipy import sparse

        notes: list[str] = []
        rows, items = _parse_items(read_text(path).translate(_SEPARATORS_TO_SPACES) + "\n", notes)
        column_items = _infer_column_items(items, path, notes)
        shape = rows[-1] + 1, len(column_items)
        is_range = column_items[-1] - column_items[0] == len(column_items) - 1
        columns = items - column_items[0] if is_range else np.searchsorted(column_items, items)
        values = sparse.csr_array((np.ones(len(items), np.float32), (rows, columns)), shape)
        if duplicate_count := len(items) - values.nnz:
            if items.max() <= 1:
                raise GinghamError(
                    "the lines contain only 0s and 1s, so this is a table and not a list of items; "
                    "use the extension .txt, or set reader.method to delimited"
                )
            notes.append(f"{duplicate_count} duplicate item(s) within a line were counted once.")
            values.data[:] = 1
        return Matrix(values, None, column_items.tolist(), notes=notes).set_aside(set_aside)


def _parse_items(content: str, notes: list[str]) -> tuple[IntArray, IntArray]:
    """Return the row index and the number of each item. An interior blank line is an empty row."""
    text = _COMMENT.sub("", content) if any(prefix in content for prefix in "#%@") else content
    title = text[: match.end()] if (match := _TITLE.match(text)) else ""
    text = text[len(title) :]
    if not text:
        raise GinghamError(
            "no line lists item numbers; number the items from 1, or set reader.method to "
            "delimited if the file is a table"
        )
    if title.strip():
        notes.append(f"{title.strip().count(chr(10)) + 1} line(s) above the items were skipped.")
    if invalid := _INVALID_ITEM.search(text):
        line = text[text.rfind("\n", 0, invalid.start()) + 1 : text.find("\n", invalid.start())]
        token = next(token for token in line.split(" ") if _INVALID_ITEM.search(token))
        raise GinghamError(
            f"line {content.split(chr(10)).index(line) + 1} contains {format_value(token)}, which "
            "is not an item number; correct it, or set reader.method to delimited if the file is "
            "a table"
        )
    tokens = np.fromstring(text.replace("\n", " -1 "), np.int64, sep=" ")  # -1 ends a row.
    is_item = tokens >= 0
    return np.cumsum(~is_item)[is_item], tokens[is_item]


def _infer_column_items(items: IntArray, path: Path, notes: list[str]) -> IntArray:
    """Return the sorted item numbers of the columns.

    Numbering starts at 0 or 1, and an unused number is an empty column unless most are unused. A
    LUCS-KDD file name, such as `breast.D20.N699.C2.num`, states the number of items.
    """
    first_item, last_item = min(1, int(items.min())), int(items.max())
    if declared_count := _LUCS_KDD_ITEM_COUNT.search(path.name):
        return (
            np.arange(first_item, max(last_item, int(declared_count[1])) + 1)
            if last_item < 10**7
            else np.unique(items)
        )
    if last_item < len(items) + 100 and 2 * np.count_nonzero(np.bincount(items)) + 100 > last_item:
        return np.arange(first_item, last_item + 1)
    notes.append("Most item numbers are unused, so only those that occur are columns.")
    return np.unique(items)
