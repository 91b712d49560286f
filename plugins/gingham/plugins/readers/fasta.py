"""Reader that converts coding sequences in FASTA format to a codon-pair context matrix."""

import re
from itertools import compress, product
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from gingham import GinghamError, Matrix
from gingham.backends import FloatArray
from gingham.data.text import read_text
from gingham.errors import format_names, format_value
from gingham.interfaces import Reader
from gingham.plugins.readers.common import add_gzip_suffixes

CODONS = ["".join(bases) for bases in product("ACGU", repeat=3)]
_STOP_CODON_INDICES = [CODONS.index(codon) for codon in ("UAA", "UAG", "UGA")]
_AMBIGUOUS = 64
"""The code of an ambiguous base, and of any codon that contains one."""
_SEQUENCES_PER_BATCH = 200
_INVALID_BASE = re.compile(r"[^ACGTURYSWKMBDHVNX]")
_DELETE_FORMATTING = dict.fromkeys(map(ord, " \t\n-.*0123456789"))


class Fasta(Reader):
    """Reader for the 64 x 64 contingency table of adjacent codons in coding sequences."""

    name = "fasta"
    summary = "Coding sequences, as the 64 x 64 map of codon pairs. Rows are first codons."
    citation = (
        "Moura G, Pinheiro M, Silva R, et al. (2005). Comparative context analysis of codon pairs "
        "on an ORFeome scale. Genome Biology 6:R28."
    )
    suffixes = add_gzip_suffixes(".fasta", ".fa", ".fna", ".ffn", ".fas", ".cds")

    values: Literal["residuals", "counts"] = Field(
        "residuals", description="Adjusted Pearson residuals, or the counts of the codon pairs."
    )

    @classmethod
    def recognizes(cls, path: Path, start: str) -> bool:
        """Return whether the text starts with a FASTA header and 20 nucleotides."""
        return bool(re.match(r"\s*+>[^\r\n]*+\s++[ACGTUNacgtun]{20}", start))

    def read(self, path: Path, set_aside: list[str]) -> Matrix:
        """Count the codon pairs, and convert the counts to residuals if requested."""
        notes: list[str] = []
        counts = _count_codon_pairs(_parse_sequences(read_text(path)), notes)
        values = counts if self.values == "counts" else _compute_adjusted_residuals(counts)
        quantity = f"codon-pair {self.values}"
        return Matrix(values, CODONS, CODONS, quantity=quantity, notes=notes).set_aside(set_aside)


def _parse_sequences(text: str) -> list[tuple[str, str]]:
    """Return the name and the uppercase bases of each record."""
    sequences = []
    for record in f"\n{text}".split("\n>")[1:]:
        header, _, body = record.partition("\n")
        name, bases = header.partition(" ")[0], body.translate(_DELETE_FORMATTING).upper()
        if invalid_base := _INVALID_BASE.search(bases):
            raise GinghamError(
                f"the sequence {format_value(name)} contains {invalid_base[0]!r}, which is not a "
                "nucleotide; pass coding sequences as DNA or RNA, not proteins"
            )
        sequences.append((name, bases))
    if not sequences:
        raise GinghamError("no line starts with >; pass a FASTA file of coding sequences")
    return sequences


def _count_codon_pairs(sequences: list[tuple[str, str]], notes: list[str]) -> FloatArray:
    """Count adjacent codons in a 64 x 64 array, excluding invalid sequences and ambiguous bases."""
    base_codes = np.full(256, _AMBIGUOUS, np.int16)
    base_codes[list(b"ACGTU")] = 0, 1, 2, 3, 3
    counts, invalid_names = np.zeros((_AMBIGUOUS + 1) ** 2), list[str]()
    is_stop = np.isin(np.arange(_AMBIGUOUS + 1), _STOP_CODON_INDICES)
    for start in range(0, len(sequences), _SEQUENCES_PER_BATCH):
        names, genes = zip(*sequences[start : start + _SEQUENCES_PER_BATCH], strict=True)
        lengths = np.array(list(map(len, genes)))
        in_frame_bases = "".join(bases for bases in genes if not len(bases) % 3)
        codes = base_codes.take(np.frombuffer(in_frame_bases.encode(), np.uint8))
        codons = np.minimum(16 * codes[::3] + 4 * codes[1::3] + codes[2::3], _AMBIGUOUS)
        is_invalid = lengths % 3 > 0
        gene_indices = np.repeat(np.arange(len(genes)), lengths // 3 * ~is_invalid)
        is_pair = gene_indices[:-1] == gene_indices[1:]
        is_invalid[gene_indices[:-1][is_pair & is_stop.take(codons[:-1])]] = True
        pair_codes = (codons[:-1] * (_AMBIGUOUS + 1) + codons[1:])[
            is_pair & ~is_invalid[gene_indices[:-1]]
        ]
        counts += np.bincount(pair_codes, minlength=len(counts))
        invalid_names += compress(names, is_invalid)
    counts = counts.reshape(_AMBIGUOUS + 1, -1)[:_AMBIGUOUS, :_AMBIGUOUS]
    invalid_summary = (
        f"{len(invalid_names):,} of {len(sequences):,} sequences have an internal stop codon or a "
        "partial codon"
    )
    if 2 * len(invalid_names) > len(sequences) or not counts.any():
        raise GinghamError(
            f"{invalid_summary}, leaving {counts.sum():,.0f} pairs; pass spliced coding sequences "
            "from start codon to stop codon, not a genome or transcripts"
        )
    notes.append(
        f"{counts.sum():,.0f} codon pairs in {len(sequences) - len(invalid_names):,} sequences."
    )
    if invalid_names:
        notes.append(f"{invalid_summary}, and were excluded: {format_names(invalid_names, 3)}.")
    return counts


def _compute_adjusted_residuals(counts: FloatArray) -> FloatArray:
    """Compute (n - e) / sqrt(e (1 - row_fraction) (1 - column_fraction)), or 0 where e is 0.

    Here n is the observed count, and e the expected count under independence.
    """
    row_fractions = counts.sum(axis=1) / counts.sum()
    column_fractions = counts.sum(axis=0) / counts.sum()
    expected = np.outer(row_fractions, column_fractions) * counts.sum()
    variance = expected * np.outer(1 - row_fractions, 1 - column_fractions)
    return (counts - expected) / np.sqrt(np.where(variance > 0, variance, np.inf))
