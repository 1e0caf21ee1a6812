"""The plots of recall and time against the scope's size."""

from xml.etree import ElementTree

from memaccept.judge.verdicts import AtSize, Times
from memaccept.reports import render
from memaccept.reports.view.growth import Series, growth
from support.reports import policy_of

LIMITED = "{kind: policy, format: 1, name: ours, extends: keep-conflict, min_recall: 0.5, max_recall_seconds: 0.1}"


def at(records, found=10, seconds=0.001, asked=10):
    times = Times(20, seconds, 10 * seconds)
    return AtSize(
        records=records, asked=asked, found=found, landmarks_asked=5, landmarks_found=5, write=times, recall=times
    )


SLOWING = Series("slowing", [at(10), at(100, 5, 0.01), at(1000, 0, 0.1)])


def plots_of(*series, policy=None):
    return {plot.title: plot for pair in growth(series, policy).pairs for plot in pair}


def test_each_point_is_at_the_ticks_of_its_size_and_its_figure():
    across = {tick.at: tick.label for tick in growth([SLOWING]).x_ticks}

    def read_off(title):
        plot = plots_of(SLOWING)[title]
        up = {tick.at: tick.label for tick in plot.y_ticks}
        return {across[x]: up[y] for x, y in plot.lines[0].points}

    assert read_off("Your questions that found their fact") == {"10": "all 10", "100": "half", "1,000": "none"}
    assert read_off("Time of a write: median") == {"10": "1 ms", "100": "10 ms", "1,000": "100 ms"}
    assert read_off("Time of a recall: slowest twentieth") == {"10": "10 ms", "100": "100 ms", "1,000": "1 s"}


def test_a_limit_is_drawn_only_on_the_figure_that_the_policy_limits():
    plots = plots_of(SLOWING, policy=policy_of(LIMITED)).values()
    limits = {plot.title: plot.limit.at == plot.lines[0].points[1][1] for plot in plots if plot.limit}
    assert limits == {"Your questions that found their fact": True, "Time of a recall: slowest twentieth": True}


def test_the_table_has_the_same_figures_and_no_empty_column():
    table = growth([Series("a", [at(1000, asked=0)]), Series("b", [at(20, asked=0)]), Series("none", [])]).table
    assert table.columns[:3] == ("Candidate", "Records", "Landmarks found")
    assert table.rows[0] == ("a", "1,000", "5 of 5", "1.0 ms", "10.0 ms", "1.0 ms", "10.0 ms")
    assert len(table.rows) == 2


def test_one_size_gives_a_table_and_no_plot():
    assert growth([Series("a", [at(30)])]).pairs == ()
    assert growth([Series("a", [])]) is None


def test_series_differ_without_colour_and_their_labels_stay_text():
    several = growth([Series(f"<script>{n}", [at(10), at(100, seconds=0)]) for n in range(12)])
    assert len({(pen.dashes, pen.marker) for pen in several.pens}) == 12
    page = ElementTree.fromstring(render.environment(html=True).get_template("growth.html.j2").module.plots(several))
    assert [len(figure.findall("svg/polyline")) for figure in page.iter("figure")] == [12] * 6
    assert page.find(".//script") is None
