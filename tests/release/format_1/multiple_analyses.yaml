version: 1
input: {path: expression.tsv}
seed: 3
analyses:
  modules:
    bicluster: {method: las, starts: 5}
    test: density
  gradient:
    input:
      generator: {method: planted-band, rows: 16, columns: 12, width: 0.4}
    band: {method: bpm, fixed: rows}
    test: {method: normal-curve, replicates: 10}
  panel:
    input: {path: samples.csv, labels: class}
    select: {method: mrmr, size: 3}
    evaluate: none
    test: none
