"""Detection of raw mass spectra, which have default preprocessing."""

import re

import numpy as np

from gingham import GinghamError, Matrix
from gingham.backends import FloatArray
from gingham.errors import format_value
from gingham.plugins.preparation.spectra.axis import parse_affixes, parse_mz_values

_MIN_POINTS, _SAMPLED_INTERVALS, _MAX_SAMPLED_ROWS = 2000, 32, 16
_MARGIN_COLUMNS = 50  # Skipped at each end, where annotation columns such as age or date may be.
_MAX_RELATIVE_MZ_STEP = 0.001  # Coarser columns are already bins or peaks.
_MIN_AUTOCORRELATION = 0.95
_MZ_LABEL_PATTERN = re.compile(r"[\W_]*(m[\W_]?z|mass|da|th)[\W_]*", re.IGNORECASE)


def detect_raw_spectra(matrix: Matrix, search_kind: str) -> str | None:
    """Detect raw spectra by a finely spaced m/z axis and smooth rows.

    Parameters
    ----------
    matrix : Matrix
        The input, with samples in rows.
    search_kind : str
        The kind of the search method. Only "selector" uses the default steps.

    Returns
    -------
    str or None
        The reason to apply the default steps for spectra, or None if they do not apply.

    Raises
    ------
    GinghamError
        If the rows are raw spectra that the default steps cannot process.
    """
    if search_kind != "selector" or matrix.is_sparse or matrix.shape[1] < _MIN_POINTS:
        return None
    mz_row_names = [
        name for name in matrix.row_names[:_MAX_SAMPLED_ROWS] if _MZ_LABEL_PATTERN.fullmatch(name)
    ]
    inner_columns = slice(_MARGIN_COLUMNS, -_MARGIN_COLUMNS)
    if not (mz_row_names or _is_mass_axis(matrix.column_names[inner_columns])):
        return None
    sampled_rows = slice(None, None, -(-matrix.shape[0] // _MAX_SAMPLED_ROWS))
    if (
        _compute_autocorrelation(matrix.get_submatrix(sampled_rows, inner_columns))
        < _MIN_AUTOCORRELATION
    ):
        return None
    if problem := _describe_input_problem(matrix, mz_row_names):
        raise GinghamError(
            f"the data looks like raw mass spectra, but {problem}; or set prepare to none to "
            "select among the raw points"
        )
    return "The rows look like raw mass spectra"


def _describe_input_problem(matrix: Matrix, mz_row_names: list[str]) -> str | None:
    """Return the first problem that prevents the default steps, with its fix, or None."""
    if mz_row_names:
        return (
            f"{format_value(mz_row_names[0])} is read as a sample; make it the file's first column"
        )
    if (is_invalid := np.isnan(parse_mz_values(matrix.column_names))).any():
        return (
            f"the column {format_value(matrix.column_names[is_invalid.argmax()])} is not an m/z "
            "value; ignore it"
        )
    if matrix.missing_count:
        return f"{matrix.describe_first_match(np.isnan(matrix.values))}; impute the missing values"
    if matrix.values.min() < 0:
        location = matrix.describe_first_match(matrix.values < 0)
        return f"{location}; list the steps in prepare, without sqrt"
    return None


def _is_mass_axis(names: list[str]) -> bool:
    """Test whether `names` are a finely spaced, monotonic m/z axis.

    Wavelengths, chemical shifts and positions are also finely spaced and monotonic. So the names
    must either have an m/z label or be uniform in time of flight, which is proportional to
    sqrt(m/z).
    """
    stride = (len(names) - 1) // _SAMPLED_INTERVALS
    sampled_mz = np.sort(parse_mz_values(names[::stride]))  # A subset rejects most inputs quickly.
    if not (sampled_mz[0] > 0 and np.isfinite(sampled_mz[-1]) and (np.diff(sampled_mz) > 0).all()):
        return False
    is_finely_spaced = np.median(np.diff(np.log(sampled_mz))) / stride <= _MAX_RELATIVE_MZ_STEP
    has_mz_label = _MZ_LABEL_PATTERN.fullmatch("".join(parse_affixes(names[0])))
    if not (is_finely_spaced and (has_mz_label or _is_uniform_in_flight_time(sampled_mz))):
        return False
    mz_steps = np.diff(parse_mz_values(names))
    return bool((mz_steps > 0).all() or (mz_steps < 0).all())


def _is_uniform_in_flight_time(mz: FloatArray) -> bool:
    # Require a range ratio of 1.5, because any uniform axis would pass over a short range.
    time_steps = np.diff(np.sqrt(mz))
    return bool(mz[-1] >= 1.5 * mz[0] and time_steps.max() <= 1.05 * time_steps.min())


def _compute_autocorrelation(spectra: FloatArray) -> float:
    """Return the median lag-1 autocorrelation of the spectra."""
    spectra = spectra[:, ~np.isnan(spectra).any(axis=0)]
    if spectra.shape[1] < _MIN_POINTS // 2:
        return 0
    difference_variances = np.diff(spectra).var(axis=1, dtype=float)
    variances = spectra.var(axis=1, dtype=float)
    ratios = np.divide(
        difference_variances, 2 * variances, out=np.ones(len(spectra)), where=variances > 0
    )
    return 1 - float(np.median(ratios))
