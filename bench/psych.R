# Times R's psych for survey.py. Usage: Rscript psych.R FOLDER; the data is written there too.
suppressMessages({ library(psych); library(GPArotation) })
folder <- commandArgs(trailingOnly = TRUE)[1]
options(mc.cores = parallel::detectCores())
items <- na.omit(psych::bfi[, 1:25])
write.csv(items, file.path(folder, "bfi.csv"), row.names = FALSE)

record <- function(name, call) {
  best <- Inf
  for (run in 1:3) {
    start <- Sys.time()
    capture.output(answer <- suppressWarnings(suppressMessages(call())))
    best <- min(best, as.numeric(Sys.time() - start, units = "secs"))
  }
  writeLines(format(c(1000 * best, answer), digits = 15), file.path(folder, name))
}

sizes <- function(pattern) sort(colSums(unclass(pattern)^2), decreasing = TRUE)
record("A3", function() fa.parallel(items, fa = "pc", n.iter = 100, plot = FALSE)$ncomp)
record("A4", function() polychoric(items, correct = 0, progress = FALSE)$rho)
record("minres", function() fa(items, 5, fm = "minres", rotate = "none", scores = "none")$uniquenesses)
record("ml", function() fa(items, 5, fm = "ml", rotate = "none", scores = "none")$uniquenesses)
record("varimax", function() sizes(principal(items, 5, rotate = "varimax", scores = FALSE)$loadings))
record("oblimin", function() sizes(oblimin(principal(items, 5, rotate = "none", scores = FALSE)$loadings, normalize = TRUE)$loadings))
