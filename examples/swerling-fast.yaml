# A target whose cross-section is drawn afresh for each pulse.
# shape 1 is Swerling 2, and shape 2 is Swerling 4.
name: Target that fluctuates from pulse to pulse
parameters:
  snr_db: 6
  pulses: 10
  shape: 1
  rcs: {gamma: {shape: shape, rate: shape}, per: sample}
likelihoods:
  noise:  {chi2: {df: 2}}
  target: {chi2: {df: 2, noncentrality: 2 * from_db(snr_db) * rcs}}
samples: pulses
alpha: 1e-6
