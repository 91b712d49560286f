# Time R expressions for the sweep, one request per line of standard input.
#
# A request with only a package name is answered with 1 if the package is installed, or else 0.
# A timing request has these tab-separated fields: package, expression, path of a file of doubles
# (x in column-major order, the m/z values, then y), row count, column count, timeout, and the
# target total seconds. Its answer is the seconds of the fastest run, Inf if the first run exceeds
# the timeout, or NaN if it fails.
impute_means <- function(x) {
  if (anyNA(x)) x[is.na(x)] <- colMeans(x, na.rm = TRUE)[col(x)[is.na(x)]]
  x
}
measure_seconds <- function(run_job) {
  start_time <- Sys.time()
  run_job()
  as.numeric(Sys.time() - start_time, units = "secs")
}
# A child process can be killed inside compiled code, which setTimeLimit cannot interrupt.
run_in_child <- function(callback, timeout) {
  child <- parallel::mcparallel(callback(), silent = TRUE)
  result <- parallel::mccollect(child, wait = FALSE, timeout = timeout)
  if (is.null(result)) {
    tools::pskill(child$pid, tools::SIGKILL)
    suppressWarnings(parallel::mccollect(child))
    return(Inf)
  }
  if (is.numeric(result[[1]])) result[[1]] else NaN
}
input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  fields <- strsplit(line, "\t")[[1]]
  package <- fields[1]
  response <- as.numeric(suppressMessages(require(package, character.only = TRUE, quietly = TRUE)))
  if (length(fields) > 1) {
    row_count <- as.numeric(fields[4])
    column_count <- as.numeric(fields[5])
    timeout <- as.numeric(fields[6])
    target_seconds <- as.numeric(fields[7])
    element_count <- row_count * column_count
    values <- readBin(fields[3], "double", element_count + column_count + row_count)
    x <- matrix(values[seq_len(element_count)], row_count)
    y <- tail(values, row_count)
    mz <- values[element_count + seq_len(column_count)]
    if (package == "MALDIquant") spectra <- apply(x, 1, function(row) createMassSpectrum(mz, row))
    run_job <- function() suppressWarnings(eval(str2lang(fields[2])))
    set.seed(1)
    response <- run_in_child(function() measure_seconds(run_job), timeout)
    if (is.finite(response) && response < 5 * target_seconds) {
      repeats <- max(2, min(7, target_seconds / response))
      repeat_job <- function() min(replicate(repeats, measure_seconds(run_job)))
      response <- min(response, run_in_child(repeat_job, 7 * timeout), na.rm = TRUE)
    }
  }
  cat(response, "\n")
  flush(stdout())
}
