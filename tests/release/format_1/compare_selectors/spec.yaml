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
  selectors:
    input: null
    prepare: []
    compare:
      filter: {method: anova, size: null, permutations: null}
      sparse: {method: lasso, size: null, prior: null, balanced: true, penalty: null}
    evaluate:
      classifier: null
      sizes: [2, 4]
      rule: one-standard-error
      scheme: cross-validation
      outer: 3
      inner: 2
      repeats: 1
      held_out: 0.3333333333333333
      positive: case
    test:
      method: permutation
      alpha: 0.05
      null_model: {method: labels}
      replicates: 19
      stop_early: true
    gene_sets: null
