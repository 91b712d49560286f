version: 1
input: {path: expression.tsv}
analyses:
  modules:
    bicluster: {method: isa, starts: 12, row_threshold: 1.5, column_threshold: 1}
    test: {replicates: 19}
    gene_sets: sets.gmt
