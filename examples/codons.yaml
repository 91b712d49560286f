# Preferred and avoided codon pairs in yeast, following Freitas et al. (2011). The sequences are not
# included: set `path` to a FASTA file of complete coding sequences, from start codon to stop codon.
version: 1
input: {path: ../../shared/data/bicluster/scer_cds.fasta.gz}
analyses:
  preferred:
    bicluster: {method: isa-median, row_direction: high, column_direction: high}
  avoided:
    bicluster: {method: isa-median, row_direction: low, column_direction: low}
