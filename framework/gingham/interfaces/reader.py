"""The interface of file readers."""

from abc import abstractmethod
from pathlib import Path
from typing import ClassVar

from gingham.data.matrix import Matrix
from gingham.data.text import read_text
from gingham.interfaces.method import Method


class Reader(Method):
    """A reader of one file format.

    A subclass implements `read` and sets `suffixes`. It may also implement `recognizes` to detect
    files by their content. List it in the hook `gingham_readers`.

    Attributes
    ----------
    suffixes : tuple of str
        The file name suffixes of the format, in lowercase. The reader with the longest matching
        suffix is selected. Required.
    """

    kind = "reader"
    default_name = "delimited"

    suffixes: ClassVar[tuple[str, ...]]

    @abstractmethod
    def read(self, path: Path, set_aside: list[str]) -> Matrix:
        """Read a matrix from a file.

        Parameters
        ----------
        path : Path
            The input file or directory.
        set_aside : list of str
            The names of the columns to move to the annotations, as `Matrix.set_aside` does.

        Returns
        -------
        Matrix of shape (row_count, column_count)
            The data. Its `notes` report anything that the reader inferred about the file.
        """

    def read_prefix(self, path: Path) -> str:
        """Read the beginning of a file as text, for the `recognizes` method of other readers.

        Only readers of general formats that can contain more specific ones, such as delimited
        text and spreadsheets, implement this.

        Parameters
        ----------
        path : Path
            The input file.

        Returns
        -------
        str
            The beginning of the file. By default it is empty.
        """
        return ""

    @classmethod
    def recognizes(cls, path: Path, start: str) -> bool:
        """Return whether this reader should replace the one that the suffix selected.

        Parameters
        ----------
        path : Path
            The input file or directory.
        start : str
            The first 64 KB of a text file or sheet, and otherwise the empty string.

        Returns
        -------
        bool
            Whether the file has this reader's format. By default it is false.
        """
        return False

    def read_labels(self, path: Path, column: str | None) -> str | list[str]:
        """Read a file that was passed as `labels` or `groups`.

        Parameters
        ----------
        path : Path
            The file.
        column : str or None
            The name of the requested column, if one was specified.

        Returns
        -------
        str or list of str
            The text of a table for the framework to parse, which is the default, or one value per
            sample in the order of the samples.
        """
        return read_text(path)
