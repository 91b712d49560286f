"""The counter-based random stream that all backends share.

Draw `counter` of the stream `key` is `mix_bits(key + counter * GOLDEN_GAMMA)`, which is SplitMix64.
The stream is stateless, so a replicate is identical in any batch, thread or device.
"""

import numpy as np
from numpy.typing import NDArray

from gingham.backends.types import Array

GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)


def mix_bits(bits: Array) -> Array:
    """Apply the SplitMix64 finalizer to each element of the uint64 array or scalar `bits`."""
    bits = (bits ^ (bits >> np.uint64(30))) * FIRST_MULTIPLIER
    bits = (bits ^ (bits >> np.uint64(27))) * SECOND_MULTIPLIER
    return bits ^ (bits >> np.uint64(31))


def derive_replicate_keys(seed: int, replicates: range) -> NDArray[np.uint64]:
    """Return the key of each replicate's stream.

    Parameters
    ----------
    seed : int
        The seed of the run.
    replicates : range
        Replicate indices. A key depends only on `seed` and the replicate's index.

    Returns
    -------
    IntArray of shape (len(replicates),)
        The uint64 keys, on the host.
    """
    run_key = mix_bits(np.array([seed], np.uint64) + GOLDEN_GAMMA)
    keys: NDArray[np.uint64] = mix_bits(run_key + np.array(replicates, np.uint64) * GOLDEN_GAMMA)
    return keys
