version: 1
input:
  path: /tmp/study/expression.tsv
  reader: {method: delimited, decimal: null, header: null, row_names: null, separator: null, encoding: null}
  generator: null
  ignore: []
  transpose: false
  labels: null
  groups: null
  batches: null
seed: 0
backend: {method: auto, threads: null, memory: null, device_memory: null}
scheduler: null
output: rerun
report: true
analyses:
  biclusterers:
    input: null
    prepare: []
    compare:
      isa: {method: isa, starts: 12, row_threshold: 1.5, column_threshold: 1.0, row_direction: high, column_direction: both,
        spread: empirical, max_overlap: 0.5, tolerance: 0.01, max_iterations: 100}
      las: {method: las, direction: either, starts: 5, max_biclusters: 50, standardize: background, max_overlap: 0.5}
    truth: /tmp/study/bicluster/modules.members.tsv
    test:
      method: permutation
      alpha: 0.05
      null_model: {method: within-rows, equalize: true}
      replicates: 19
      stop_early: true
    gene_sets: null
