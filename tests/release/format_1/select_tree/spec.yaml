version: 1
input:
  path: /tmp/study/samples.csv
  reader: {method: delimited, decimal: null, header: null, row_names: null, separator: null, encoding: null}
  generator: null
  ignore: []
  transpose: false
  labels: class
  groups: null
  batches: null
seed: 0
backend: {method: auto, threads: null, memory: null, device_memory: null}
scheduler: null
output: rerun
report: true
analyses:
  panel:
    input: null
    prepare: []
    select: {method: relieff, size: null, neighbors: 10}
    evaluate:
      classifier: {method: tree-ensemble, balanced: true, forest: extra-trees, trees: 10, tried: null}
      sizes: [2, 4]
      rule: one-standard-error
      scheme: cross-validation
      outer: 3
      inner: 2
      repeats: 1
      held_out: 0.3333333333333333
      positive: case
    test: null
    gene_sets: null
