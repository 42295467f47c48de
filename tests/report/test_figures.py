"""What figures show, read from their objects."""

import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy import stats

from hyptest_cli.report.usual_names import setting, typeset, usual_name

EXAMPLES = {path.stem: path for path in (Path(__file__).parents[2] / "examples").glob("*.yaml")}
SHIFT = "signals: [0, 2]\nnoise: {gaussian: {sd: 1}}\nparameters: {top: 3, snr_db: 1}\n"
Z_TEST = "test: ztest\nxbar: 1\nsigma: 2\nn: 16\n"


@pytest.fixture
def drawn(hyptest, monkeypatch):
    """The figure of a command line, laid out but not painted."""
    figures = []

    def keep(figure, *_, **__):
        figure.draw_without_rendering()
        figures.append(figure)

    monkeypatch.setattr(Figure, "savefig", keep)

    def draw(line, spec=""):
        done = hyptest(*(EXAMPLES.get(w, w) for w in line.split()), "--plot", "a.png", stdin=spec)
        assert done.status == 0, done.err
        return figures.pop()

    return draw


def legend(figure):
    (only,) = figure.legends
    return {t.get_text(): handle for t, handle in zip(only.get_texts(), only.legend_handles)}


def uprights(axes):
    return [x[0] for x in (line.get_xdata() for line in axes.lines) if len(x) == 2 and x[0] == x[1]]


@pytest.mark.parametrize(
    ("line", "spec"),
    [
        ("solve -", SHIFT),
        ("solve -", Z_TEST),
        ("curve roc -", SHIFT),
        ("sweep - --vary n=4,8", Z_TEST),
        ("find - --vary xbar=0:9 --target p_value=0.01 --over n=4,8", Z_TEST),
    ],
)
def test_the_settings_reach_every_figure(drawn, line, spec):
    words = "title: $1 to $2, xlabel: $x_1$, ylabel: ''"
    figure = drawn(line, f"{spec}plot: {{{words}, xlim: [0, 1/2], ylim: [null, 3], size: [4, 3]}}")
    axes = figure.axes[0]
    assert figure.get_suptitle() == r"\$1 to \$2"  # which matplotlib prints as it was typed
    assert (axes.get_xlabel(), axes.get_ylabel()) == (r"\$x_1\$", "")
    assert (axes.get_xlim(), axes.get_ylim()[1]) == ((0, 0.5), 3)
    assert tuple(figure.get_size_inches()) == (4, 3)


def test_limits_widen_what_is_computed_and_choose_the_scale(drawn):
    axes = drawn("solve -", SHIFT + "plot: {xlim: [-9, 3 * top], ylim: [1e-14, 1]}").axes[0]
    x, y = axes.lines[0].get_data()
    assert (x[0], x[-1], axes.get_yscale()) == (-9, 9, "log")
    assert y == pytest.approx(stats.norm.pdf(x) / 2, rel=1e-9, abs=0)
    assert np.log10(axes.get_yticks()).tolist() == list(range(-14, 1, 2))
    assert not any(label.get_text() for label in axes.get_yticklabels(minor=True))


def test_an_empty_title_leaves_no_heading(drawn):
    figure = drawn("solve -", SHIFT + "plot: {title: ''}")
    assert figure.get_suptitle() == figure.axes[0].get_title() == ""


@pytest.mark.parametrize("spec", [SHIFT, Z_TEST, "weighted_costs: [[1, 2], [2, 1]]\n"])
@pytest.mark.parametrize(
    ("plot", "cause"),
    [
        ("{titel: a}", "'title'"),
        ("{xlim: [2, 1]}", "plot.xlim: 2 is not clearly below 1"),
        ("{ylim: 3}", "[low, high]"),
        ("{ylim: [0, 1e200]}", "too large"),
        ("{size: [800, 600]}", "inches"),
        ("{size: [3, null]}", "plot.size[1]"),
        ("{xlabel: [dB]}", "quotes"),
        (f"{{title: {'a' * 201}}}", "200"),
    ],
)
def test_bad_settings_are_refused_even_without_a_plot(hyptest, spec, plot, cause):
    done = hyptest("solve", "-", stdin=f"{spec}plot: {plot}")
    assert done.status == 2 and cause in done.err


def test_the_schema_has_the_key_for_problems_and_tests(hyptest):
    for kind in json.loads(hyptest("schema").out)["anyOf"]:
        assert kind["properties"]["plot"]["properties"]["size"]["maxItems"] == 2


@pytest.mark.parametrize("name", ["wrong-prior", "qda", "naive-bayes", "coin"])
def test_a_column_of_a_journal_holds_everything(drawn, name):
    figure = drawn("solve -", EXAMPLES[name].read_text() + "plot: {size: [3.4, 2.7]}")
    box, axes = figure.get_tightbbox(), figure.axes[0]
    assert box.x0 >= 0 and box.y0 >= 0 and box.x1 <= 3.4 and box.y1 <= 2.7
    assert axes.get_position().height > 0.35
    assert figure.legends[0].get_window_extent().y1 <= axes.get_tightbbox().y0


def test_a_size_with_no_room_gets_a_note(hyptest):
    spec = SHIFT + f"observed: 1\nplot: {{size: [2, 2], title: {'long ' * 20}}}"
    done = hyptest("solve", "-", "--plot", "a.svg", stdin=spec)
    assert done.status == 0 and "larger size" in done.err


def test_an_atom_is_not_drawn_as_a_density(drawn):
    states = "{a: {uniform: {low: 0, high: 1}}, b: {uniform: {low: 0, high: 2}}}"
    axes = drawn("solve -", f"{{likelihoods: {states}, samples: 3}}").axes[0]
    assert axes.get_ylabel() == "prior × probability"
    assert [line.get_ydata().max() for line in axes.lines[:2]] == pytest.approx([1 / 2, 1 / 16])


def test_a_pdf_has_no_type_3_font(hyptest):
    assert hyptest("solve", EXAMPLES["radar"], "--plot", "a.pdf").status == 0
    content = Path("a.pdf").read_bytes()
    assert b"/FontFile2" in content and b"/Type3" not in content


def test_errors_have_their_states_colours_and_states_their_own_dashes(drawn):
    entries = legend(drawn("solve -", SHIFT))
    for state, error in (("H0", "false alarm"), ("H1", "miss")):
        assert to_hex(entries[error].get_facecolor()) == to_hex(entries[state].get_color())
    assert entries["H0"].get_linestyle() != entries["H1"].get_linestyle()


def test_a_statistic_has_a_smooth_density(drawn):
    """A cell over the mean of 16 others has Fisher's F distribution, on 2 and 32 degrees."""
    axes = drawn("solve cfar").axes[0]
    assert axes.get_ylabel() == "density" and axes.get_xlim()[0] == 0
    x, y = axes.lines[0].get_data()
    bulk = (x > 0.05) & (x < 4)
    assert bulk.sum() > 25 and y[bulk] == pytest.approx(stats.f.pdf(x[bulk], 2, 32), rel=0.02)


def test_a_likelihood_ratio_has_a_smooth_density(drawn):
    """In three dimensions at distance 3, it is Gaussian with mean −9/2 and variance 9."""
    spec = "signals: [[0, 0, 0], [1, 2, 2]]\nnoise: {gaussian: {sd: 1}}"
    x, y = drawn("solve -", spec).axes[0].lines[0].get_data()
    assert y[1:-1] == pytest.approx(stats.norm.pdf(x[1:-1], -4.5, 3) / 2, abs=2e-4)


def test_scores_are_drawn_within_their_range(drawn):
    rows = np.genfromtxt(EXAMPLES["scores"].with_suffix(".csv"), delimiter=",", names=True)
    axes = drawn("solve scores").axes[0]
    assert axes.get_xlim() == (rows["score"].min(), rows["score"].max())
    assert sum(line.get_ydata()[::2].sum() for line in axes.lines[:2]) == pytest.approx(1)


def test_the_observation_is_marked(drawn):
    assert 2.5 in uprights(drawn("solve - --observed 2.5", SHIFT).axes[0])
    assert "observed, 99 (off the scale)" in legend(drawn("solve - --observed 99", SHIFT))
    assert 38 in uprights(drawn("solve counter").axes[0])
    assert drawn("solve qda").axes[0].lines[-1].get_xydata().tolist() == [[3, 2]]
    axes = drawn("solve screening --observed positive").axes[0]
    assert axes.get_xticklabels()[round(axes.patches[0].get_center()[0])].get_text() == "positive"


def test_a_tests_estimate_is_drawn_with_its_interval(drawn):
    strip = drawn("solve -", Z_TEST).axes[1]
    interval, estimate, null = (line.get_xdata() for line in strip.lines)
    assert interval == pytest.approx(stats.norm.interval(0.95, 1, 0.5))
    assert (estimate[0], null[0], strip.get_xlabel()) == (1, 0, "mean")


@pytest.mark.parametrize("name", ["qam16", "psk8"])
def test_names_cover_no_point_of_a_constellation(drawn, name):
    axes = drawn(f"solve {name}").axes[0]
    points = axes.transData.transform(axes.lines[0].get_xydata())
    boxes = [text.get_window_extent() for text in axes.texts]
    assert len(boxes) == len(points) and axes.get_xlabel() == "in-phase"
    for box in boxes:
        assert box.count_overlaps(boxes) == 1 and not box.padded(2).count_contains(points)


@pytest.mark.parametrize("distance", [1, 9])
def test_the_panels_of_an_roc_keep_their_order(drawn, distance):
    figure = drawn("curve roc -", f"signals: [0, {distance}]\nnoise: {{gaussian: {{sd: 1}}}}")
    scales = [(axes.get_xscale(), axes.get_yscale()) for axes in figure.axes]
    assert scales == [("linear", "linear"), ("log", "linear"), ("log", "log")]
    false_alarm, detection = figure.axes[1].lines[0].get_data()
    tail = (false_alarm > 0) & (false_alarm < 0.5)
    assert detection[tail] == pytest.approx(
        stats.norm.sf(stats.norm.isf(false_alarm[tail]) - distance)
    )
    top_of_legend = figure.legends[0].get_window_extent().y1
    assert all(top_of_legend <= axes.get_tightbbox().y0 for axes in figure.axes)


@pytest.mark.parametrize(
    ("keys", "scale"),
    [
        ("alpha: 0.1\nplot: {size: [3.5, 3]}", "linear"),
        ("alpha: 1e-4\nplot: {size: [3.5, 3]}", "log"),
        ("alpha: 0.1\nplot: {xlim: [1e-6, 1]}", "log"),
        ("alpha: 1e-4\nplot: {xlim: [0, 1]}", "linear"),
    ],
)
def test_an_roc_in_one_panel(drawn, keys, scale):
    (axes,) = drawn("curve roc -", SHIFT + keys).axes
    assert (axes.get_xscale(), axes.get_ylabel()) == (scale, "probability of detection")


def test_ten_lines_differ_without_their_colours(drawn):
    spec = SHIFT.replace("[0, 2]", "[0, top * from_db(snr_db)]")
    axes = drawn("sweep - --vary snr_db=-5:5 --vary top=1:10", spec).axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("SNR (dB)", "probability of error")
    assert len({(line.get_marker(), str(line._unscaled_dash_pattern)) for line in axes.lines}) == 10
    exponents = np.log10(axes.get_yticks()).round()
    assert (exponents % (exponents[1] - exponents[0]) == 0).all() and 0 in exponents


def test_usual_names():
    assert usual_name("snr_db") == "SNR (dB)"
    assert usual_name("noise_power_dbm") == "noise power (dBm)"
    assert usual_name("given_rule.p_error") == "probability of error, your rule"
    assert usual_name("priors.my_state") == "priors: my_state"
    assert setting("ebn0_db", -3) == "Eb/N0 = −3 dB"
    assert setting("alpha", 1e-6) == "α = 10⁻⁶"
    assert typeset("p-value 2.1e-12, (3.0 ± 0.1)e-5") == "p-value 2.1×10⁻¹², (3.0 ± 0.1)×10⁻⁵"
