"""The extreme rays of a cone of likelihood vectors."""

import importlib
import threading

import numpy as np

from credal._budget import Budget
from credal.arrays import Floats, Ints

FLAT = 1e-14  # a spread of at most this, in any direction, is rounding
SMALL = 1e-3  # a coordinate below this is not known to enough digits in a hull

_loaded = threading.Event()


def await_hulls(budget: Budget) -> None:
    """Load SciPy's hulls on another thread, since that can take longer than the time left."""
    if not _loaded.is_set():
        threading.Thread(target=_load_hulls).start()
    while not _loaded.wait(0.01):
        budget.check()


def _load_hulls() -> None:
    try:
        importlib.import_module("scipy.spatial")
    finally:
        _loaded.set()


def extreme_rays(points: Floats) -> Ints:
    """The positions of some rays that span all the others, which may include a few too many."""
    live = np.flatnonzero(points.any(1))
    points = points[live]
    points = points[:, points.any(0)]
    if points.shape[1] < 2:
        return live[:1]
    points = points / points.sum(1, keepdims=True)
    if points.shape[1] == 2:
        return live.take(np.unique(points.argmin(0)))
    points /= points.max(0)
    points /= points.sum(1, keepdims=True)
    corners, borderline = _hull(points)
    # The rest of the network may magnify a small coordinate, and with it the hull's rounding. So
    # points on the border are judged again, among those that are small in the same coordinates.
    patterns = (points < SMALL) @ (1 << np.arange(points.shape[1]))
    kept = [corners]
    for pattern in set(patterns[borderline].tolist()) - {0}:
        group = np.union1d(corners, borderline)
        group = group[patterns[group] == pattern]
        kept.append(group[extreme_rays(points[group])] if len(group) < len(points) else group)
    return live.take(np.unique(np.concatenate(kept)))


def _hull(points: Floats) -> tuple[Ints, Ints]:
    """The corners of the points' hull, and the points that rounding may have kept from being so."""
    from scipy.spatial import ConvexHull, QhullError  # slow to import, and easy queries need none

    everything = np.arange(len(points))
    centred = points - points.mean(0)
    axes = np.linalg.svd(np.linalg.qr(centred, "r"))[2]
    turned = centred @ axes.T
    spread = np.abs(turned).max(0)
    turned = turned[:, spread > FLAT] / spread[spread > FLAT]
    if turned.shape[1] < 2:
        along = turned.sum(1)
        return np.array([along.argmin(), along.argmax()]), everything
    try:
        hull = ConvexHull(turned, qhull_options="Qc")
    except QhullError:
        return everything, everything[:0]
    is_flat = turned.shape[1] < points.shape[1] - 1
    return hull.vertices, everything if is_flat else hull.coplanar[:, 0]
