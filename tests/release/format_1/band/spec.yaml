version: 1
input:
  path: /tmp/study/presence.csv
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
  gradient:
    input: null
    prepare: []
    band: {method: multistart, fixed: null, shuffle: true, sweeps: 4}
    test:
      method: permutation
      alpha: 0.05
      null_model: {method: fixed-margins, trades: null}
      replicates: 19
      stop_early: true
    gene_sets: null
