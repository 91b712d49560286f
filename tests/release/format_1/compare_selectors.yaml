version: 1
input: {path: samples.csv, labels: class}
analyses:
  selectors:
    compare: {filter: anova, sparse: lasso}
    evaluate: {sizes: [2, 4], outer: 3, inner: 2}
    test: {replicates: 19}
