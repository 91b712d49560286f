"""Validation of the `scheduler` key of a spec, without importing Dask."""

import sys
from os import PathLike
from typing import Annotated, Any

from pydantic import AfterValidator, WithJsonSchema

from gingham.errors import GinghamError, format_value


def validate_scheduler(value: object) -> Any:
    """Return `value` as an address or file name, a `distributed.Client`, or None."""
    if isinstance(value, str | PathLike) and (text := str(value).strip()):
        return None if text == "none" else text
    distributed = sys.modules.get("distributed")
    if value is None or (distributed and isinstance(value, distributed.Client)):
        return value
    raise GinghamError(
        f"{format_value(value)} is not a scheduler; pass an address such as tcp://node1:8786, a "
        "scheduler file or a distributed.Client"
    )


def is_scheduler_file(scheduler: object) -> bool:
    """Return whether `scheduler` is the name of a Dask scheduler file."""
    return isinstance(scheduler, str) and scheduler.endswith(".json")


Scheduler = Annotated[
    Any, AfterValidator(validate_scheduler), WithJsonSchema({"type": ["string", "null"]})
]
