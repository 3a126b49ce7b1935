"""A credal classifier and its scorers, for scikit-learn. They need the extra `[sklearn]`."""

from credal.extras import require

require("sklearn", "sklearn")

from credal.sklearn.classifier import CredalClassifier  # noqa: E402
from credal.sklearn.scorers import (  # noqa: E402
    determinacy_scorer,
    predict_set,
    u65_scorer,
    u80_scorer,
)

__all__ = ["CredalClassifier", "determinacy_scorer", "predict_set", "u65_scorer", "u80_scorer"]
