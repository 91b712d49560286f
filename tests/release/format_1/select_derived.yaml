version: 1
input: {path: samples.csv, labels: class}
analyses:
  panel:
    select: {method: chain, steps: [{method: anova, size: 8}, pls]}
    evaluate: {sizes: [2, 4], outer: 3, inner: 2}
    test: {replicates: 19}
