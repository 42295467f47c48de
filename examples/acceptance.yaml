# Inspect a lot one item at a time (1 is a defective), and stop as soon as the verdict is clear.
# alpha is the producer's risk of rejecting a good lot, and beta the consumer's of passing a bad one.
# For the operating characteristic: hyptest sweep acceptance.yaml --vary defective=0.005:0.1:0.005
name: Sequential acceptance sampling
parameters: {defective: 3%}
likelihoods:
  good:   {bernoulli: {p: 1%}}
  bad:    {bernoulli: {p: 6%}}
  actual: {bernoulli: {p: defective}}
sequential: {test: sprt, design: [good, bad], alpha: 5%, beta: 10%, max_samples: 250}
