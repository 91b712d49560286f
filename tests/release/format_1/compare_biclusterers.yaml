version: 1
input: {path: expression.tsv}
analyses:
  biclusterers:
    compare: [{method: isa, starts: 12, row_threshold: 1.5, column_threshold: 1}, {method: las, starts: 5}]
    test: {replicates: 19}
    truth: bicluster/modules.members.tsv
