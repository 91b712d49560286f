"""The iterative signature algorithm, and the two variants of Freitas et al. (2011)."""

from gingham.plugins.biclusterers.isa.variants import Isa, IsaAbs, IsaMedian

__all__ = ["Isa", "IsaAbs", "IsaMedian"]
