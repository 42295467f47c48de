"""Refusals that could be mistaken for others name their own cause."""

import pytest

RATIO = """
likelihoods:
  noise: {independent: {a: {exponential: {mean: 1}}, b: {exponential: {mean: 1}}}}
  target: {independent: {a: {exponential: {mean: 9}}, b: {exponential: {mean: 1}}}}
statistic: a / b
"""


@pytest.mark.parametrize("command", [["decide"], ["evaluate", "--label=is"]])
@pytest.mark.parametrize(("row", "cause"), [("0,0", "'a / b' undefined"), ("-1,2", "impossible")])
def test_a_row_without_a_statistic_is_not_called_impossible(hyptest, command, row, cause):
    files = {"p.yaml": RATIO, "d.csv": f"a,b,is\n1,2,noise\n{row},noise\n"}
    done = hyptest(*command, "p.yaml", "d.csv", files=files)
    assert done.status == 2 and "line 3" in done.err and cause in done.err


def test_a_spike_and_slab_is_a_product_and_no_mixture(hyptest):
    spec = "signals: {a: 0, b: m}\nnoise: {gaussian: {sd: 1}}\nobserved: 0\nparameters:\n"
    slab = "gaussian: {mean: 0, sd: 1}"
    mixture = f"  m: {{mixture: [{{weight: 0.5, table: {{0: 1}}}}, {{weight: 0.5, {slab}}}]}}"
    assert "spike-and-slab prior as the product" in hyptest("solve", "-", stdin=spec + mixture).err
    product = f"  spike: {{bernoulli: {{p: 0.5}}}}\n  slab: {{{slab}}}\n  m: spike * slab"
    factor = hyptest("solve", "-", "--get=observed.bayes_factor", stdin=spec + product).out
    assert float(factor) == pytest.approx((1 + 0.5**0.5) / 2, rel=1e-8)
