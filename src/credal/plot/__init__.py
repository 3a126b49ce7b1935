"""Pictures. Each function returns a Matplotlib figure, and needs the extra [plot].

Imports `analysis`, `inference`, `io` and all below.
"""

from credal.plot.charts import against_epsilon, intervals, tornado
from credal.plot.graphs import network, tree
from credal.plot.sensitivities import against_entry, derivatives

__all__ = [
    "against_entry",
    "against_epsilon",
    "derivatives",
    "intervals",
    "network",
    "tornado",
    "tree",
]
