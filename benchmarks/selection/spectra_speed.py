"""Time the conversion of raw mass spectra to a peak table against MALDIquant, and compare peaks.

    apt-get install r-cran-maldiquant

Both start from spectra in memory, after a warm-up run, on one core. gingham's time covers the
entire call of `prepare`, which also parses the m/z values in the column names.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import gingham
from benchmarks.datasets import SELECTION_DIRECTORY, parse_mz, require_file
from benchmarks.peers import add_rscript_argument, find_rscript, run_r_script
from benchmarks.timing import measure_median_seconds
from gingham.interfaces import Preparation
from gingham.registry import resolve_method

PREPROCESSING = ["sqrt", "smooth", "subtract-baseline", "normalize"]
PEAK_STEP = resolve_method(Preparation, "peaks")


def compute_nearest_distances(query_mz, reference_mz):
    """Return the relative distance from each of `query_mz` to the nearest of `reference_mz`."""
    return abs(reference_mz[:, None] / query_mz - 1).min(axis=0)


def format_match_rates(query_mz, reference_mz):
    distances = compute_nearest_distances(query_mz, reference_mz)
    return ", ".join(
        f"{np.mean(distances <= tolerance):.1%} within {tolerance:.2%}"
        for tolerance in (0.002, 0.0002)
    )


def run_maldiquant(spectra, rscript):
    """Return MALDIquant's seconds and the m/z values of its peaks."""
    with tempfile.TemporaryDirectory() as directory:
        input_path, output_path = Path(directory, "spectra.csv"), Path(directory, "table.csv")
        frame = pd.DataFrame(spectra.values.T.astype(int), spectra.column_names)
        frame.to_csv(input_path, index_label="mz")
        script = Path(__file__).with_name("maldiquant.R")
        seconds = float(run_r_script(rscript, script, input_path, output_path))
        return seconds, parse_mz(pd.read_csv(output_path).columns)


def time_inner_fold(spectra):
    """Return the seconds to fit the peak step to 64% of the spectra and transform all of them."""
    preprocessed = gingham.prepare(spectra, PREPROCESSING)
    peak_lists = PEAK_STEP.survey(preprocessed.values, spectra.column_names)
    training_lists = peak_lists[: round(0.64 * len(peak_lists))]
    return measure_median_seconds(
        lambda: PEAK_STEP.transform(peak_lists, PEAK_STEP.fit(training_lists, None)), 15
    )


def compare_with_maldiquant(title, spectra, rscript, planted_mz=None):
    steps = [*PREPROCESSING, PEAK_STEP]
    seconds = measure_median_seconds(lambda: gingham.prepare(spectra, steps))
    mz = parse_mz(gingham.prepare(spectra, steps).column_names)
    print(f"\n{title}, {spectra.shape[0]} spectra of {spectra.shape[1]} points")
    print(f"gingham: {seconds:.3g} s")
    print(f"fit and transform of one inner fold: {1000 * time_inner_fold(spectra):.3g} ms")
    mz_by_library = {"gingham": mz}
    if rscript:
        peer_seconds, peer_mz = run_maldiquant(spectra, rscript)
        mz_by_library["MALDIquant"] = peer_mz
        print(f"MALDIquant: {peer_seconds:.3g} s; speedup {peer_seconds / seconds:.1f}x")
        print(f"MALDIquant's {len(peer_mz)} peaks in gingham's: {format_match_rates(peer_mz, mz)}")
        print(f"gingham's {len(mz)} peaks in MALDIquant's: {format_match_rates(mz, peer_mz)}")
    if planted_mz is not None:
        for library, detected_mz in mz_by_library.items():
            rates = format_match_rates(planted_mz, detected_mz)
            print(f"the {len(planted_mz)} planted peaks in {library}'s: {rates}")


def compare_with_stored_output(spectra):
    """Print the agreement with MALDIquant's stored output for the Fiedler spectra.

    MALDIquant normalizes a spectrum by its area and gingham by its sum, so values are rescaled.
    """
    preprocessed = gingham.prepare(spectra, PREPROCESSING)
    areas = np.trapezoid(preprocessed.values, parse_mz(spectra.column_names))[:, None]
    path = SELECTION_DIRECTORY / "fiedler_spec01_processed.tsv.gz"
    expected = pd.read_csv(path, sep="\t").intensity
    error = abs(preprocessed.values[0] / areas[0] - expected).max() / expected.max()
    print(f"the first preprocessed spectrum differs by at most {error:.1g} of its maximum")

    path = SELECTION_DIRECTORY / "fiedler_peaks_unaligned.tsv"
    expected_mz = [mz.to_numpy() for _, mz in pd.read_csv(path, sep="\t").groupby("sample").mz]
    peak_lists = PEAK_STEP.survey(preprocessed.values, spectra.column_names)
    actual_mz = [peak_list.peak_mz for peak_list in peak_lists]
    distances = np.concatenate(
        [compute_nearest_distances(*pair) for pair in zip(expected_mz, actual_mz, strict=True)]
    )
    print(
        f"unaligned peaks: MALDIquant {len(distances)}, gingham {sum(map(len, actual_mz))}, "
        f"maximum distance {distances.max():.4%}"
    )

    stored = pd.read_csv(SELECTION_DIRECTORY / "fiedler_peak_table.csv.gz").filter(regex="^mz")
    table = gingham.prepare(preprocessed, [PEAK_STEP])
    mz, stored_mz = parse_mz(table.column_names), parse_mz(stored.columns)
    print(f"the {len(stored_mz)} stored peaks in gingham's: {format_match_rates(stored_mz, mz)}")
    heights, expected = table.values[:, abs(mz[:, None] - stored_mz).argmin(axis=0)], stored.values
    for label, actual in [("unscaled", heights), ("divided by area", heights / areas)]:
        correlation = np.corrcoef(actual.ravel(), expected.ravel())[0, 1]
        relative_errors = abs(actual / actual.mean() / (expected / expected.mean()) - 1)
        print(
            f"heights, {label}: r = {correlation:.5f}, "
            f"{np.mean(relative_errors <= 0.05):.1%} within 5% on a common scale"
        )


def add_arguments(parser):
    add_rscript_argument(parser, packages="MALDIquant")


def run_benchmark(options):
    rscript = find_rscript(options.rscript, "MALDIquant")
    path = require_file(SELECTION_DIRECTORY / "fiedler_raw_spectra.csv.gz")
    spectra = gingham.read(path, transpose=True)
    compare_with_maldiquant("Fiedler", spectra, rscript)
    compare_with_stored_output(spectra)
    spectra, truth = gingham.datasets.planted_spectra(samples=[150, 150], points=40_000, peaks=150)
    compare_with_maldiquant("Planted", spectra, rscript, truth.peaks)
