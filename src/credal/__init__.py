"""Inference in credal networks: Bayesian networks whose rows are sets of distributions."""

from credal.errors import (
    CredalError,
    FormatError,
    ImpossibleEvidence,
    Interrupted,
    LimitExceeded,
    ModelError,
    QueryError,
)
from credal.inference.bounds import Bounds, Bracket, Probability
from credal.inference.query import query
from credal.inference.results import Estimate
from credal.inference.scalars import expectation, probability
from credal.inference.tree_elimination import TreeElimination
from credal.io.files import example, load, save
from credal.model.constraints import Constraints
from credal.model.contamination import contaminate
from credal.model.network import Network
from credal.model.node import Node
from credal.model.sets import CredalSet, Intervals, Vertices
from credal.solver.ledger import Status
from credal.trees import ProbabilityTree

__all__ = [
    "Bounds",
    "Bracket",
    "Constraints",
    "CredalError",
    "CredalSet",
    "Estimate",
    "FormatError",
    "ImpossibleEvidence",
    "Interrupted",
    "Intervals",
    "LimitExceeded",
    "ModelError",
    "Network",
    "Node",
    "Probability",
    "ProbabilityTree",
    "QueryError",
    "Status",
    "TreeElimination",
    "Vertices",
    "contaminate",
    "example",
    "expectation",
    "load",
    "probability",
    "query",
    "save",
]
