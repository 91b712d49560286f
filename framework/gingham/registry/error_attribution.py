"""Attribution of exceptions to the third-party plugins that caused them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from traceback import walk_tb
from types import FrameType

from gingham.errors import GinghamError, PluginError, format_exception, format_names
from gingham.interfaces import Method
from gingham.registry.catalog import get_catalog


def is_third_party(cls: type[Method]) -> bool:
    """Return whether a method class is defined outside the `gingham` package."""
    return not cls.__module__.startswith("gingham.")


@contextmanager
def attribute_plugin_errors(active_methods: Iterable[Method] = ()) -> Iterator[None]:
    """Convert an exception from a third-party method to a one-line error that names the method.

    The original exception becomes the `__cause__` of that error.

    Parameters
    ----------
    active_methods : iterable of Method, optional
        The methods that run in the `with` block. An unexpected exception outside any method is
        attributed to the third-party ones, whose return values may have caused it.
    """
    try:
        yield
    except (PluginError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        frames = list(walk_tb(error.__traceback__))
        if plugin_error := _create_plugin_error(error, frames):
            raise plugin_error from error
        candidates = dict.fromkeys(
            _format_method(type(method))
            for method in active_methods
            if is_third_party(type(method))
        )
        if not candidates or isinstance(error, GinghamError | OSError | SystemExit):
            raise
        raise PluginError(
            f"the analysis failed ({format_exception(error)}), possibly on a value that "
            f"{format_names(candidates)} returned; run gingham.testing.check_plugin to check"
        ) from error


def _create_plugin_error(
    error: BaseException, frames: list[tuple[FrameType, int]]
) -> GinghamError | None:
    """Return the error that names the innermost third-party method in `frames`, if needed."""
    plugin_frames = [(frame, cls) for frame, _ in frames if (cls := _get_third_party_class(frame))]
    if not plugin_frames:
        return None
    plugin_frame, cls = plugin_frames[-1]
    if isinstance(error, GinghamError):
        name = getattr(cls, "name", cls.__name__)
        return None if name in str(error) else GinghamError(f"{name}: {error}")
    filename = plugin_frame.f_code.co_filename
    line_number = [number for frame, number in frames if frame.f_code.co_filename == filename][-1]
    return PluginError(
        f"{_format_method(cls)} failed in {plugin_frame.f_code.co_name}, at "
        f"{filename}:{line_number} ({format_exception(error)}); fix it, or report it to its author"
    )


def _get_third_party_class(frame: FrameType) -> type[Method] | None:
    """Return the class of the frame's `self` or `cls`, if the frame runs a third party's code."""
    receiver = frame.f_locals.get("self", frame.f_locals.get("cls"))
    cls = receiver if isinstance(receiver, type) else type(receiver)
    is_internal = frame.f_globals.get("__name__", "").partition(".")[0] in ("gingham", "pydantic")
    return cls if issubclass(cls, Method) and is_third_party(cls) and not is_internal else None


def _format_method(cls: type[Method]) -> str:
    origin = get_catalog().get_origin(cls)
    return f"the {cls.kind} {getattr(cls, 'name', cls.__name__)}" + (
        f" ({origin})" if origin else ""
    )
