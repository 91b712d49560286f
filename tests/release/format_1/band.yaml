version: 1
input: {path: presence.csv}
analyses:
  gradient:
    band: multistart
    test: {replicates: 19}
