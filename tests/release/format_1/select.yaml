version: 1
input: {path: samples.csv, labels: class, batches: site}
analyses:
  panel:
    prepare: [log2, {method: impute, using: minimum}, scale]
    select: t-test
    evaluate: {sizes: [2, 4], outer: 3, inner: 2}
    test: {replicates: 19}
    gene_sets: sets.gmt
