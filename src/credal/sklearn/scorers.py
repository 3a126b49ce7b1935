"""Scores of sets of classes, for `scoring=`."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils import check_consistent_length, column_or_1d

from credal.analysis.classification import utility
from credal.arrays import Flags


def predict_set(estimator: Any, X: Any) -> Flags:
    """`CredalClassifier.predict_set`, through any pipelines and searches around the classifier.

    Parameters
    ----------
    estimator : estimator
        A fitted classifier. One that gives no sets keeps its one class, so that it can be compared.
    X : array-like or data frame
        A row for each case.

    Returns
    -------
    ndarray of bool
        Of shape (rows, classes), in the order of `estimator.classes_`.

    Raises
    ------
    QueryError
        If a cell does not fit its column.

    Examples
    --------
    >>> from credal.sklearn import CredalClassifier, predict_set
    >>> from sklearn.pipeline import make_pipeline
    >>> model = make_pipeline(CredalClassifier()).fit([[0]] * 6 + [[1]] * 6, [*"aaaaaabbbbbb"])
    >>> predict_set(model, [[0], [7]]).tolist()
    [[True, False], [True, True]]
    """
    if hasattr(estimator, "predict_set"):
        return np.asarray(estimator.predict_set(X))
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps[:-1]:
            X = step.transform(X) if hasattr(step, "transform") else X
        return predict_set(estimator[-1], X)
    if hasattr(estimator, "best_estimator_"):
        return predict_set(estimator.best_estimator_, X)
    return np.asarray(estimator.predict(X)[:, None] == estimator.classes_)


def u65_scorer(estimator: Any, X: Any, y: Any) -> float:
    """Utility-discounted accuracy, in which a right pair of classes is worth 0.65.

    Parameters
    ----------
    estimator, X
        As for `predict_set`.
    y : array-like
        Each row's class.

    Returns
    -------
    float
        The mean utility. For an ordinary classifier it is the accuracy.

    Raises
    ------
    QueryError
        If a cell does not fit its column.

    Examples
    --------
    >>> from credal.sklearn import CredalClassifier, u65_scorer
    >>> model = CredalClassifier().fit([[0]] * 6 + [[1]] * 6, [*"aaaaaabbbbbb"])
    >>> round(u65_scorer(model, [[0], [7]], ["a", "b"]), 3)
    0.825
    """
    return _mean_utility(estimator, X, y, 0.65)


def u80_scorer(estimator: Any, X: Any, y: Any) -> float:
    """Utility-discounted accuracy, in which a right pair of classes is worth 0.8.

    Parameters
    ----------
    estimator, X
        As for `predict_set`.
    y : array-like
        Each row's class.

    Returns
    -------
    float
        The mean utility. For an ordinary classifier it is the accuracy.

    Raises
    ------
    QueryError
        If a cell does not fit its column.

    Examples
    --------
    >>> from credal.sklearn import CredalClassifier, u80_scorer
    >>> model = CredalClassifier().fit([[0]] * 6 + [[1]] * 6, [*"aaaaaabbbbbb"])
    >>> round(u80_scorer(model, [[0], [7]], ["a", "b"]), 3)
    0.9
    """
    return _mean_utility(estimator, X, y, 0.8)


def determinacy_scorer(estimator: Any, X: Any, y: Any = None) -> float:
    """The share of rows that keep one class.

    Parameters
    ----------
    estimator, X
        As for `predict_set`.
    y : array-like, optional
        Not used.

    Returns
    -------
    float
        The share.

    Raises
    ------
    QueryError
        If a cell does not fit its column.

    Examples
    --------
    >>> from credal.sklearn import CredalClassifier, determinacy_scorer
    >>> model = CredalClassifier().fit([[0]] * 6 + [[1]] * 6, [*"aaaaaabbbbbb"])
    >>> determinacy_scorer(model, [[0], [7]])
    0.5
    """
    return float((predict_set(estimator, X).sum(1) == 1).mean())


def _mean_utility(estimator: Any, X: Any, y: Any, of_pair: float) -> float:
    kept, labels = predict_set(estimator, X), column_or_1d(y)
    check_consistent_length(kept, labels)
    is_hit = (kept & (labels[:, None] == estimator.classes_)).any(1)
    return float((is_hit * utility(kept.sum(1), of_pair)).mean())
