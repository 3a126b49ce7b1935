"""Inference in credal networks: Bayesian networks whose rows are sets of distributions."""

from credal.errors import (
    CredalError,
    FormatError,
    ImpossibleEvidence,
    LimitExceeded,
    ModelError,
    QueryError,
)
from credal.inference.query import query
from credal.inference.results import Estimate
from credal.inference.tree_elimination import TreeElimination
from credal.io.files import example, load, save
from credal.model.contamination import contaminate
from credal.model.network import Network
from credal.model.node import Node
from credal.model.sets import CredalSet, Intervals, Vertices
from credal.trees import ProbabilityTree

__all__ = [
    "CredalError",
    "CredalSet",
    "Estimate",
    "FormatError",
    "ImpossibleEvidence",
    "Intervals",
    "LimitExceeded",
    "ModelError",
    "Network",
    "Node",
    "ProbabilityTree",
    "QueryError",
    "TreeElimination",
    "Vertices",
    "contaminate",
    "example",
    "load",
    "query",
    "save",
]
