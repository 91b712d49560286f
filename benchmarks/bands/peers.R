# Time vegan or seriation on a Matrix Market file. Usage: Rscript peers.R JOB FILE [TRADE_COUNT]
# Prints the seconds and, for a method of seriation, the zero-based row order.
arguments <- commandArgs(TRUE)
job <- arguments[1]
entries <- read.table(arguments[2], comment.char = "%")
x <- matrix(0L, entries[1, 1], entries[1, 2])
x[as.matrix(entries[-1, 1:2])] <- 1L
trade_count <- as.integer(arguments[3])
measure_seconds <- function(expression) system.time(expression)[["elapsed"]]

if (job == "curveball") {
  model <- vegan::nullmodel(x, "curveball")
  cat(measure_seconds(simulate(model, nsim = 1, thin = trade_count)))
} else if (job == "oecosimu") {
  invisible(loadNamespace("vegan"))
  cat(measure_seconds(
    vegan::oecosimu(x, function(x) x[1], "curveball", nsimul = 999, thin = trade_count)
  ))
} else {
  invisible(loadNamespace("seriation"))
  seconds <- measure_seconds(result <- seriation::seriate(x, method = job))
  cat(seconds, seriation::get_order(result, 1) - 1)
}
