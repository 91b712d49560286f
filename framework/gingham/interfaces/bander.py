"""The interface of seriation (banding) methods."""

from abc import abstractmethod
from typing import ClassVar, Literal

from pydantic import Field

from gingham.backends import Array, FloatArray, IntArray, Patterns
from gingham.data.matrix import Matrix
from gingham.interfaces.method import SearchMethod
from gingham.tasks.context import Context


class Bander(SearchMethod):
    """A seriation method, which permutes a 0/1 matrix so that its nonzeros form a band.

    A subclass implements `order`. It may also implement `order_stack` to order many matrices at
    once, and `scores` to replace the default score. List it in the hook `gingham_banders`.

    Parameters
    ----------
    fixed : {"rows", "columns"} or None, default=None
        The axis that keeps the order of the input.
    shuffle : bool, default=True
        Whether the framework shuffles the other axes before it calls `order`.

    Attributes
    ----------
    keeps_direction : bool, default=False
        Whether the orders are used as returned. If false, both are reversed when that lowers the
        global banding score (GBS).
    """

    kind = "bander"
    default_name = "multistart"

    keeps_direction: ClassVar[bool] = False

    fixed: Literal["rows", "columns"] | None = Field(
        default=None, description="The axis that keeps the order of the input."
    )
    shuffle: bool = Field(
        default=True,
        description="Shuffle the axes that are not fixed before the search. If false, the search "
        "starts from the input order, so the p-value of a presorted table is too small.",
    )

    @abstractmethod
    def order(self, matrix: Matrix, context: Context) -> tuple[IntArray, IntArray]:
        """Order the rows and columns of one matrix.

        Parameters
        ----------
        matrix : Matrix of shape (row_count, column_count)
            A 0/1 matrix on the host, without empty rows or columns. It is sparse if
            `accepts_sparse` is set.
        context : Context
            The backend, the random number generator and the result's notes.

        Returns
        -------
        row_order : IntArray of shape (row_count,)
            A permutation of the row indices. It must be the identity if `fixed` is "rows".
        column_order : IntArray of shape (column_count,)
            A permutation of the column indices. It must be the identity if `fixed` is "columns".
        """

    def order_stack(self, patterns: Patterns, context: Context) -> tuple[IntArray, IntArray] | None:
        """Order a batch of matrices at once (optional).

        The default returns None, and then `order` is called for each matrix.

        Parameters
        ----------
        patterns : Patterns
            `matrix_count` sparse 0/1 matrices of one shape, on the device.
        context : Context
            The backend, whose `binary` attribute has the primitives for `patterns`.

        Returns
        -------
        row_orders : IntArray of shape (matrix_count, row_count)
            The row order of each matrix.
        column_orders : IntArray of shape (matrix_count, column_count)
            The column order of each matrix.
        """
        return None

    def scores(
        self, patterns: Patterns, orders: tuple[Array, Array], context: Context
    ) -> FloatArray | None:
        """Score the orders of a batch of matrices, replacing the default score (optional).

        Parameters
        ----------
        patterns : Patterns
            `matrix_count` sparse 0/1 matrices of one shape, on the device.
        orders : tuple of IntArray
            The row orders, of shape (matrix_count, row_count), and the column orders, of shape
            (matrix_count, column_count).
        context : Context
            The backend, whose `binary` attribute has the primitives for `patterns`.

        Returns
        -------
        FloatArray of shape (matrix_count,), or None
            The scores, where higher is better, or None to use the default score.
        """
        return None
