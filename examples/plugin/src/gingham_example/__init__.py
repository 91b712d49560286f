"""An example gingham plugin: a biclusterer, a bander, a selector and a significance test."""

from gingham import hookimpl
from gingham_example.angle import Angle
from gingham_example.gini import GiniDistance
from gingham_example.gumbel import GumbelTail
from gingham_example.half_height import HalfHeight

GINGHAM_API = 1


@hookimpl
def gingham_biclusterers() -> list[type]:
    return [HalfHeight]


@hookimpl
def gingham_banders() -> list[type]:
    return [Angle]


@hookimpl
def gingham_selectors() -> list[type]:
    return [GiniDistance]


@hookimpl
def gingham_tests() -> list[type]:
    return [GumbelTail]
