# CMA-ES over the ranges; choices are drawn at random. Needs the cmaes extra.
kind: cmaes
warn_independent_sampling: false
