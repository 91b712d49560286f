# Print the seconds that isa2 takes on a TSV matrix. Usage: Rscript isa2.R starts|default FILE
suppressMessages(library(isa2))
arguments <- commandArgs(trailingOnly = TRUE)
x <- as.matrix(read.delim(arguments[2], row.names = 1))
set.seed(1)
if (arguments[1] == "default") {
  timing <- system.time(isa(x))
} else {
  normalized <- isa.normalize(x)
  seeds <- generate.seeds(nrow(x), count = 1000)
  timing <- system.time({
    modules <- isa.iterate(normalized, row.seeds = seeds, thr.row = 2, thr.col = 2, direction = "up")
    isa.unique(normalized, modules)
  })
}
cat(timing[["elapsed"]], "\n")
