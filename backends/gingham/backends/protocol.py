"""The `Backend` protocol, against which every algorithm is written."""

from typing import Protocol

from gingham.backends.device import Device
from gingham.backends.primitives.binary import BinaryPrimitives
from gingham.backends.primitives.dense import DensePrimitives
from gingham.backends.primitives.sparse import SparsePrimitives
from gingham.backends.primitives.supervised import SupervisedPrimitives


class Backend(Device, DensePrimitives, Protocol):
    """A device and its batched primitives, which are the only device-specific code.

    Transfers and batching are inherited from `Device`, and the primitives on dense stacks from
    `DensePrimitives`.

    Attributes
    ----------
    binary : BinaryPrimitives
        Primitives on batches of sparse binary matrices.
    supervised : SupervisedPrimitives
        Primitives on labeled samples.
    sparse : SparsePrimitives or None
        Primitives on one large sparse matrix. Only the CPU backend has them.
    """

    binary: BinaryPrimitives
    supervised: SupervisedPrimitives
    sparse: SparsePrimitives | None
