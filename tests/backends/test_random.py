"""The counter-based random stream."""

import numpy as np

from gingham.backends.random import GOLDEN_GAMMA, mix_bits


def test_stream_matches_splitmix64():
    # The first outputs of the published generator from state 0.
    draws = mix_bits(np.arange(1, 4, dtype=np.uint64) * GOLDEN_GAMMA)
    assert draws.tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
