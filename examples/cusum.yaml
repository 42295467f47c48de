# Watch a stream for a rise of one standard deviation, with one false alarm in 1,000 samples.
# For the run length against the true shift: hyptest sweep cusum.yaml --vary shift=0:3:0.25
name: CUSUM for a shift in the mean
parameters: {shift: 0.5, run: 1000}
signals: {steady: 0, shifted: 1, actual: shift}
noise: {gaussian: {sd: 1}}
sequential: {test: cusum, design: [steady, shifted], arl: run}
