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
  band:
    input: null
    prepare: []
    band: {method: spectral, fixed: null, shuffle: true}
    test: null
    gene_sets: null
