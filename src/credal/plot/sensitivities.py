"""Charts of how a posterior depends on the entries."""

from typing import TYPE_CHECKING

import numpy as np

from credal.analysis.sensitivity.derivatives import PRINTED, Sensitivity
from credal.analysis.sensitivity.function import SensitivityFunction, words
from credal.errors import QueryError
from credal.plot.charts import MOST_BANDS, MOST_BARS, _bar_axes
from credal.plot.style import DARK, GREY, WARM, new_axes, picture, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@picture
def derivatives(result: Sensitivity, top: int = PRINTED) -> "Axes":
    """A bar for each of the largest derivatives.

    Parameters
    ----------
    result : Sensitivity
        From `sensitivity`.
    top : int, default 10
        The most entries to show.

    Returns
    -------
    matplotlib.figure.Figure
        The picture.

    Raises
    ------
    QueryError
        If an argument is invalid, or there would be over 120 bars.
    MissingExtra
        If Matplotlib is not installed.

    Examples
    --------
    >>> import credal
    >>> figure = credal.plot.derivatives(credal.sensitivity(credal.example("asia"), "smoke", "yes"))
    >>> [label.get_text() for label in figure.axes[0].get_yticklabels()]
    ['P(smoke=yes) = 0.5']
    """
    if not isinstance(result, Sensitivity):
        raise QueryError(f"this picture needs a Sensitivity, not {type(result).__name__}")
    if len(entries := result.ranking(top)) > MOST_BARS:
        raise QueryError(f"this picture can show {MOST_BARS} entries, not {len(entries):,}")
    labels = [f"{shortened(entry.label, 56)} = {entry.value:.3g}" for entry in entries]
    axes, slopes = _bar_axes(labels, result._title(), 9), np.array([e.derivative for e in entries])
    longest = np.abs(slopes[np.isfinite(slopes)]).max(initial=0) or 1  # for an infinite one
    colours = [DARK if slope > 0 else WARM for slope in slopes]
    bars = axes.barh(range(len(slopes)), slopes.clip(-longest, longest), 0.7, color=colours)
    axes.bar_label(bars, [f"{slope:+.3g}" for slope in slopes], padding=4, fontsize=8, color=GREY)
    axes.axvline(0, color="black", lw=0.8)
    axes.use_sticky_edges = False
    axes.margins(x=0.2)
    axes.set_xlabel("derivative of the posterior by the entry")
    return axes


@picture
def against_entry(function: SensitivityFunction) -> "Axes":
    """Each state's posterior as one entry goes from 0 to 1, and where the most probable changes.

    Parameters
    ----------
    function : SensitivityFunction
        From `Sensitivity.function`.

    Returns
    -------
    matplotlib.figure.Figure
        The picture.

    Raises
    ------
    QueryError
        If the argument is anything else, or there are over 10 states.
    MissingExtra
        If Matplotlib is not installed.

    Examples
    --------
    >>> import credal
    >>> found = credal.sensitivity(credal.example("asia"), "lung", "yes", {"xray": "yes"})
    >>> credal.plot.against_entry(found.function("smoke", "yes")).axes[0].get_xlabel()
    'P(smoke=yes)'
    """
    if not isinstance(function, SensitivityFunction):
        raise QueryError(f"this picture needs a SensitivityFunction, not {type(function).__name__}")
    if (count := len(function.states)) > MOST_BANDS:
        raise QueryError(f"this picture can show {MOST_BANDS} states, not {count:,}")
    now, changes = function.entry.value, [own.value for own in function.thresholds]
    near = np.geomspace(1e-6, 0.1, 60)  # a function can be steep only near an end
    values = np.unique(np.r_[np.linspace(0, 1, 201), near, 1 - near, now, changes])
    axes = new_axes(7, 4.5, f"P({function._question.describe()}) as one entry changes")
    handles = axes.plot(values, [function.posterior(value) for value in values], lw=1.6)
    # A legend may hide a label that starts with _.
    labels = [f" {shortened(words(state), 36)}" for state in function.states]
    handles.append(axes.axvline(now, color=GREY, lw=1, ls="--"))
    labels.append(f"now: {now:.3g}")
    for own in function.thresholds:
        marker = "<" if own.side == "below" else ">"
        handles += axes.plot(own.value, function(own.value, own.state), marker, color="black")
        labels.append(f" {shortened(words(own.state), 24)} takes over at {own.value:.3g}")
    axes.set(xlabel=shortened(function.entry.label, 80), ylabel="posterior", ylim=(-0.02, 1.02))
    axes.figure.legend(handles, labels, loc="outside lower center", ncols=2, frameon=False)
    return axes
