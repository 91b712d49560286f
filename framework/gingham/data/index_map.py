"""Mapping of indices in a preprocessed matrix back to indices in the input matrix."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from gingham.backends import Array, IntArray
from gingham.errors import GinghamError, format_value


class IndexMap:
    """The input indices of each row, or of each column, of a preprocessed matrix.

    Parameters
    ----------
    preprocessed_names : list of str
        The names along one axis after preprocessing.
    input_names : list of str
        The names along the same axis of the input.
    merged_names : mapping of str to sequence of str
        For each merged column, the names of the input columns that it combines.

    Attributes
    ----------
    first_indices : IntArray of shape (len(preprocessed_names),)
        The input index of each preprocessed name; for a merged column, of its first input column.

    Raises
    ------
    GinghamError
        If a preprocessed name does not occur in the input.
    """

    def __init__(
        self,
        preprocessed_names: list[str],
        input_names: list[str],
        merged_names: Mapping[str, Sequence[str]],
    ) -> None:
        self._index_groups: list[list[int]] = []  # It stays empty unless columns were merged.
        if not merged_names and preprocessed_names == input_names:
            self.first_indices = np.arange(len(input_names))
            return
        index_by_name = {name: index for index, name in enumerate(input_names)}
        try:
            self.first_indices = np.array(
                [
                    index_by_name[merged_names[name][0] if name in merged_names else name]
                    for name in preprocessed_names
                ]
            )
        except KeyError as error:
            raise GinghamError(
                f"preprocessing introduced the name {format_value(error.args[0])}, which is not in "
                "the input; a step must keep names"
            ) from None
        self._index_groups = [
            [index_by_name[input_name] for input_name in merged_names.get(name, [name])]
            for name in preprocessed_names
            if merged_names
        ]

    def expand_indices(
        self, indices: IntArray, values: Array | None
    ) -> tuple[NDArray[np.intp], Array]:
        """Map indices to the input, expanding each merged column to all of its input columns.

        Parameters
        ----------
        indices : IntArray of shape (index_count,)
            Indices in the preprocessed matrix.
        values : Array of shape (index_count,) or None
            A value per index, such as a weight.

        Returns
        -------
        input_indices : ndarray of int of shape (input_index_count,)
            In the order of `indices`.
        input_values : Array of shape (input_index_count,) or None
            `values`, repeated for the input columns of a merged column.
        """
        if not self._index_groups:
            return self.first_indices[indices], values
        groups = [self._index_groups[index] for index in indices]
        repeated_values = None if values is None else np.repeat(values, list(map(len, groups)))
        return np.concatenate(groups), repeated_values

    def expand_and_sort_indices(
        self, indices: IntArray, values: Array | None
    ) -> tuple[NDArray[np.intp], Array]:
        """Map indices as `expand_indices` does, sorted by input index if columns were merged."""
        input_indices, values = self.expand_indices(indices, values)
        order = np.argsort(input_indices) if self._index_groups else slice(None)
        return input_indices[order], None if values is None else values[order]
