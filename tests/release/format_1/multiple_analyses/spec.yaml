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
seed: 3
backend: {method: auto, threads: null, memory: null, device_memory: null}
scheduler: null
output: rerun
report: true
analyses:
  modules:
    input: null
    prepare: []
    bicluster: {method: las, direction: either, starts: 5, max_biclusters: 50, standardize: background,
      max_overlap: 0.5}
    test: {method: density, alpha: 0.05, cutoff: 1.0, direction: both}
    gene_sets: null
  gradient:
    input:
      path: null
      reader: null
      generator: {method: planted-band, rows: 16, columns: 12, width: 0.4, inside: 0.5, outside: 0.02,
        shuffle: true, seed: 0}
      ignore: []
      transpose: false
      labels: null
      groups: null
      batches: null
    prepare: []
    band: {method: bpm, fixed: rows, shuffle: true, max_iterations: 1000}
    test: {method: normal-curve, alpha: 0.05, size: own, density: null, replicates: 10}
    gene_sets: null
  panel:
    input:
      path: /tmp/study/samples.csv
      reader: {method: delimited, decimal: null, header: null, row_names: null, separator: null, encoding: null}
      generator: null
      ignore: []
      transpose: false
      labels: class
      groups: null
      batches: null
    prepare: []
    select: {method: mrmr, size: 3, least_correlation: null}
    evaluate: null
    test: null
    gene_sets: null
