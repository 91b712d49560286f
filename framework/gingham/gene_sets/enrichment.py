"""One-sided hypergeometric tests of each finding (a bicluster or a panel) against each gene set.

The universe is the set of genes that the search could have selected.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from gingham.analysis.analysis_type import AnalysisRequest
from gingham.backends import BoolArray, FloatArray, IntArray
from gingham.data.matrix import Matrix
from gingham.data.text import prefix_errors_with_path
from gingham.errors import GinghamError
from gingham.gene_sets.gmt import GeneSet, read_gmt
from gingham.gene_sets.identifiers import (
    Axis,
    IdentifierMapping,
    parse_symbols,
    select_identifiers,
)
from gingham.gene_sets.records import EnrichedSet, Enrichment
from gingham.gene_sets.settings import GeneSets

SIGNIFICANCE_LEVELS = (0.0001, 0.001, 0.005, 0.01, 0.05)
"""The levels of `Enrichment.share_enriched`, from Figure 8 of Freitas et al. (2011)."""

_MISSING_LABELS = ("", "na", "-", "---")


class GeneSetIndex(NamedTuple):
    """The gene sets of a GMT file, matched to one axis of an input matrix.

    Attributes
    ----------
    settings : GeneSets
    sets : list of GeneSet
        All sets in the file.
    identifiers : IdentifierMapping
        The gene identifier of each row or column of the input.
    """

    settings: GeneSets
    sets: list[GeneSet]
    identifiers: IdentifierMapping

    @classmethod
    def from_settings(cls, settings: GeneSets, matrix: Matrix, axes: Sequence[Axis]) -> Self:
        """Read the GMT file, and match its genes to the names or annotations of `matrix`.

        Parameters
        ----------
        settings : GeneSets
        matrix : Matrix
            The input before preprocessing.
        axes : sequence of {"rows", "columns"}
            The axes that may contain the genes.

        Raises
        ------
        GinghamError
            If the file is malformed, no gene matches, or no set is within the size limits.
        """
        with prefix_errors_with_path(settings.path):
            sets = read_gmt(settings.path)
            set_index = cls(settings, sets, select_identifiers(matrix, axes, sets))
            if not _Universe(set_index, np.arange(len(set_index.identifiers.labels))).sets:
                raise GinghamError(
                    "no gene set has a size from min_size to max_size; widen that range"
                )
        return set_index

    def compute_enrichment(
        self, universe_indices: IntArray, findings: Mapping[int, IntArray]
    ) -> Enrichment:
        """Test each finding against every gene set.

        Parameters
        ----------
        universe_indices : IntArray of shape (searched_count,)
            The indices of the searched genes along `identifiers.axis` of the input.
        findings : mapping of int to IntArray
            The input indices of each finding's genes, by the number of the finding. They are a
            subset of `universe_indices`.

        Returns
        -------
        Enrichment
        """
        universe = _Universe(self, universe_indices)
        tests = {finding: universe.test_finding(indices) for finding, indices in findings.items()}
        min_p_values = np.array([test.adjusted_p_values.min(initial=1) for test in tests.values()])
        return Enrichment(
            source=str(self.settings.path),
            correction=self.settings.correction,
            alpha=self.settings.alpha,
            axis=self.identifiers.axis,
            annotation=self.identifiers.annotation,
            sets=len(universe.sets),
            universe=len(universe.genes),
            annotated=len(np.unique(universe.set_gene_codes)),
            share_enriched={
                f"{level:g}": (min_p_values <= level).mean()
                for level in SIGNIFICANCE_LEVELS
                if len(min_p_values)
            },
            hits=[
                hit for finding, test in tests.items() for hit in universe.iter_hits(finding, test)
            ],
        )


def load_gene_sets(request: AnalysisRequest, axes: Sequence[Axis]) -> GeneSetIndex | None:
    """Read the `gene_sets` option, if it is set, and match it to one of the input's `axes`."""
    settings = request.options["gene_sets"]
    return GeneSetIndex.from_settings(settings, request.matrix, axes) if settings else None


def compute_overlap_p_values(
    overlaps: IntArray,
    set_sizes: IntArray,
    finding_size: int,
    universe_size: int,
    cutoff: float = 1,
) -> FloatArray:
    """Compute the probability that a random finding overlaps each set at least as much.

    Parameters
    ----------
    overlaps : IntArray of shape (set_count,)
        The number of the finding's genes in each set.
    set_sizes : IntArray of shape (set_count,)
    finding_size, universe_size : int
        The numbers of genes in the finding and in the universe.
    cutoff : float, default 1
        A p-value above this may be returned as 1.

    Returns
    -------
    FloatArray of shape (set_count,)
        The upper tails of the hypergeometric distribution.
    """
    from scipy.stats import hypergeom  # Importing scipy.stats takes half a second.

    # `hypergeom.sf` takes 50 microseconds per element, so it is evaluated once per distinct pair of
    # set size and nonzero overlap, and only where its first term does not already exceed `cutoff`.
    has_overlap, radix = overlaps > 0, finding_size + 1
    pair_codes, inverse = np.unique(
        (set_sizes * radix + overlaps)[has_overlap], return_inverse=True
    )
    pair_sizes, pair_overlaps = np.divmod(pair_codes, radix)
    first_terms = np.exp(hypergeom.logpmf(pair_overlaps, universe_size, pair_sizes, finding_size))
    pending_indices, tails = np.flatnonzero(first_terms <= cutoff), np.ones(len(pair_codes))
    tails[pending_indices] = hypergeom.sf(
        pair_overlaps[pending_indices] - 1, universe_size, pair_sizes[pending_indices], finding_size
    )
    p_values = np.ones(len(overlaps))
    p_values[has_overlap] = np.take(tails, inverse)
    return p_values


class _FindingTest(NamedTuple):
    """The tests of one finding. `gene_mask` has one element per gene, the rest one per set."""

    gene_mask: BoolArray
    overlaps: IntArray
    p_values: FloatArray
    adjusted_p_values: FloatArray


class _Universe:
    """The distinct searched genes, and the gene sets restricted to them.

    Probes with the same identifier are correlated, so they count as one gene. A probe whose
    annotation is missing counts as a separate gene.

    Attributes
    ----------
    genes : ndarray of object of shape (gene_count,)
        The identifier of each gene, or its input index if it has none. A gene's code is its index
        in this array.
    sets : list of GeneSet
        The sets whose restricted size is within the limits.
    set_gene_codes : IntArray of shape (total_set_size,)
        The gene codes of all `sets`, concatenated.
    """

    def __init__(self, set_index: GeneSetIndex, universe_indices: IntArray) -> None:
        self._settings, labels = set_index.settings, set_index.identifiers.labels
        codes_by_label: dict[str | int, int] = {}
        self._input_gene_codes = np.full(len(labels), -1)
        for index in universe_indices.tolist():
            is_missing = (
                set_index.identifiers.annotation and labels[index].lower() in _MISSING_LABELS
            )
            self._input_gene_codes[index] = codes_by_label.setdefault(
                index if is_missing else labels[index], len(codes_by_label)
            )
        self.genes = np.array(list(codes_by_label), object)

        codes_by_symbol: dict[str, list[int]] = {}
        for label, code in codes_by_label.items():
            for symbol in parse_symbols(label) if isinstance(label, str) else ():
                codes_by_symbol.setdefault(symbol, []).append(code)
        codes_by_gmt_gene = {
            gene: codes_by_symbol.get(gene.casefold(), ())
            for gene in set().union(*(gene_set.genes for gene_set in set_index.sets))
        }
        code_sets = [
            set(chain.from_iterable(map(codes_by_gmt_gene.__getitem__, gene_set.genes)))
            for gene_set in set_index.sets
        ]

        min_size, max_size = self._settings.min_size, self._settings.max_size or len(codes_by_label)
        selected = [i for i, codes in enumerate(code_sets) if min_size <= len(codes) <= max_size]
        self.sets = [set_index.sets[i] for i in selected]
        self._set_sizes = np.array([len(code_sets[i]) for i in selected], np.intp)
        self._set_offsets = self._set_sizes.cumsum() - self._set_sizes
        self.set_gene_codes = np.fromiter(
            chain.from_iterable(code_sets[i] for i in selected), np.intp
        )

    def test_finding(self, input_indices: IntArray) -> _FindingTest:
        """Test the genes at `input_indices` against every set, and adjust for multiple testing."""
        from scipy.stats import false_discovery_control

        gene_mask = np.zeros(len(self.genes), bool)
        gene_mask[self._input_gene_codes[input_indices]] = True
        if not self.sets:
            return _FindingTest(gene_mask, *np.empty((3, 0)))
        overlaps = np.add.reduceat(gene_mask[self.set_gene_codes], self._set_offsets, dtype=np.intp)
        # A p-value above every reported level cannot change an adjusted p-value below one of them.
        cutoff = max(self._settings.alpha, *SIGNIFICANCE_LEVELS)
        p_values = compute_overlap_p_values(
            overlaps, self._set_sizes, int(gene_mask.sum()), len(self.genes), cutoff
        )
        if self._settings.correction == "bonferroni":
            adjusted_p_values = np.minimum(p_values * len(p_values), 1)
        else:
            adjusted_p_values = false_discovery_control(p_values)
        return _FindingTest(gene_mask, overlaps, p_values, adjusted_p_values)

    def iter_hits(self, finding: int, test: _FindingTest) -> Iterator[EnrichedSet]:
        """Yield the significant sets that overlap the finding, in ascending order of p-value."""
        significant = np.flatnonzero(
            (test.adjusted_p_values <= self._settings.alpha) & (test.overlaps > 0)
        )
        finding_size = int(test.gene_mask.sum())
        for index in significant[np.argsort(test.p_values[significant], kind="stable")].tolist():
            set_codes = self.set_gene_codes[self._set_offsets[index] :][: self._set_sizes[index]]
            overlap_codes = np.sort(set_codes[test.gene_mask[set_codes]])
            yield EnrichedSet(
                finding=finding,
                set_name=self.sets[index].name,
                description=self.sets[index].description,
                overlap=len(overlap_codes),
                finding_size=finding_size,
                set_size=len(set_codes),
                fold=len(overlap_codes) * len(self.genes) / (finding_size * len(set_codes)),
                p_value=test.p_values[index],
                adjusted_p_value=test.adjusted_p_values[index],
                members=self.genes[overlap_codes].tolist(),
            )
