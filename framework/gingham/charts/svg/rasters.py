"""Encoding of arrays as small palette PNG images, which SVG heat maps embed."""

from base64 import b64encode
from io import BytesIO

import numpy as np

from gingham.backends import FloatArray
from gingham.charts.spec import MISSING_VALUE_COLOR

_LEVEL_COUNT = 31  # Odd, so that the midpoint has a color, and small, so that noise compresses.
_COMPRESSION_LEVEL = 7  # With Pillow's zlib-ng, heat maps are 17% smaller than at level 6.
_UPSCALED_SIZE = 200  # Small images are upscaled, because some editors blur enlarged images.


def encode_raster(coordinates: FloatArray, colormap: tuple[str, ...]) -> str:
    """Encode an array as a PNG image.

    Parameters
    ----------
    coordinates : FloatArray of shape (row_count, column_count)
        Coordinates on `colormap`, from 0 to 1. NaN is drawn in `MISSING_VALUE_COLOR`.
    colormap : tuple of str
        Evenly spaced hexadecimal colors.

    Returns
    -------
    str
        The image as a data URI.
    """
    from PIL import Image  # Imported lazily, to keep `import gingham` fast.

    levels = np.nan_to_num(np.rint(coordinates * (_LEVEL_COUNT - 1)), nan=_LEVEL_COUNT)
    pixels = levels.astype(np.uint8)
    for axis, length in enumerate(pixels.shape):
        pixels = pixels.repeat(max(1, _UPSCALED_SIZE // length), axis)
    image, buffer = Image.fromarray(pixels), BytesIO()
    image.putpalette(_create_palette(colormap))
    image.save(buffer, "PNG", compress_level=_COMPRESSION_LEVEL)
    return "data:image/png;base64," + b64encode(buffer.getvalue()).decode()


def _create_palette(colormap: tuple[str, ...]) -> bytes:
    """Return the RGB bytes of each level, followed by those of the missing-value color."""
    anchors = np.array([list(bytes.fromhex(color[1:])) for color in colormap])
    coordinates = np.linspace(0, len(colormap) - 1, _LEVEL_COUNT)
    channels = [np.interp(coordinates, range(len(colormap)), channel) for channel in anchors.T]
    level_colors = np.transpose(channels).round().astype(np.uint8).tobytes()
    return level_colors + bytes.fromhex(MISSING_VALUE_COLOR[1:])
