"""Data files, read into what a command needs. `io` makes any file a table of blocks of rows.

The other modules consume those blocks. `observations` gives the rows that `decide` and `sprt`
answer, and `training` what `fit` needs. `likelihoods` and `scores` read the files that a spec
names. The rest reduce raw data to the samples, pairs, counts and summaries of significance tests.
"""
