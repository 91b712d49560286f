"""The default bander: several initial orders, refined and ranked by the noisy-band likelihood."""

from gingham.plugins.banders.multistart.method import Multistart

__all__ = ["Multistart"]
