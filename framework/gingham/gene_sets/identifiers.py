"""Matching of the genes in a GMT file to the names or annotations of a matrix."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from gingham.data.matrix import Matrix
from gingham.errors import GinghamError, format_names
from gingham.gene_sets.gmt import GeneSet

Axis = Literal["rows", "columns"]

_SYMBOL_SEPARATOR = re.compile(r"\s*(?:;|///|\|)\s*")
# An Ensembl or RefSeq ID with a version, or an integer ID that was formatted as a float.
_SUFFIXED_ID = re.compile(r"(ens[a-z]*\d{11}|[nx][mrp]_\d+)\.\d+|(\d+)\.0")
_ID_ANNOTATION_NAME = re.compile(r"entrez|ncbi|gene$|id$", re.IGNORECASE)


class IdentifierMapping(NamedTuple):
    """The gene identifier of each row, or of each column, of a matrix.

    Attributes
    ----------
    axis : {"rows", "columns"}
    annotation : str or None
        The annotation that contains the identifiers, or None if they are the names of the axis.
    labels : sequence of str
        One identifier per row or column.
    """

    axis: Axis
    annotation: str | None
    labels: Sequence[str]


def parse_symbols(label: str) -> set[str]:
    """Return the case-folded gene symbols that match `label`, including the full label.

    A protein group or a probe can list several genes. An ID also matches without its version.
    """
    full_label = label.casefold()
    if match := _SUFFIXED_ID.fullmatch(full_label):
        return {full_label, match[1] or match[2]}
    return {full_label, *_SYMBOL_SEPARATOR.split(full_label)} - {""}


def select_identifiers(
    matrix: Matrix, axes: Sequence[Axis], sets: list[GeneSet]
) -> IdentifierMapping:
    """Select the names or the annotation of `matrix` that match the most genes of `sets`.

    Parameters
    ----------
    matrix : Matrix
    axes : sequence of {"rows", "columns"}
        The axes to consider.
    sets : list of GeneSet

    Returns
    -------
    IdentifierMapping

    Raises
    ------
    GinghamError
        If no gene matches, or if the GMT file appears to lack the description field.
    """
    gmt_genes = {gene.casefold() for gene in set().union(*(gene_set.genes for gene_set in sets))}

    def count_matches(mapping: IdentifierMapping) -> int:
        if not _has_plausible_identifiers(mapping):
            return 0
        return sum(not gmt_genes.isdisjoint(parse_symbols(label)) for label in set(mapping.labels))

    mappings = [mapping for axis in axes for mapping in _iter_mappings(matrix, axis)]
    if not count_matches(best_mapping := max(mappings, key=count_matches)):
        raise GinghamError(
            f"none of its genes ({format_names(sets[0].genes, 3)}) is among the data's names "
            f"({format_names(mappings[0].labels, 3)}) or annotations; pass gene sets with the "
            "same type of identifier as the data"
        )
    descriptions = (gene_set.description for gene_set in sets)
    if 2 * len(set(best_mapping.labels).intersection(descriptions)) > max(4, len(sets)):
        raise GinghamError(
            "the second field of most lines is a gene; insert a description after each set's name"
        )
    return best_mapping


def _has_plausible_identifiers(mapping: IdentifierMapping) -> bool:
    """Reject row numbers and numeric annotations such as lengths, which would match Entrez IDs."""
    labels = mapping.labels
    if not all(label.replace(".", "").isdigit() for label in labels if label):
        return True
    is_sequential = labels[0] in ("0", "1") and labels[-1] == str(len(labels) - 1 + int(labels[0]))
    return not is_sequential and (
        not mapping.annotation or bool(_ID_ANNOTATION_NAME.search(mapping.annotation))
    )


def _iter_mappings(matrix: Matrix, axis: Axis) -> Iterator[IdentifierMapping]:
    is_rows = axis == "rows"
    yield IdentifierMapping(axis, None, matrix.row_names if is_rows else matrix.column_names)
    for name, labels in (matrix.row_annotations if is_rows else matrix.column_annotations).items():
        yield IdentifierMapping(axis, name, labels)
