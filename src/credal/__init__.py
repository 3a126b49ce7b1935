"""Inference in credal networks: Bayesian networks whose rows are sets of distributions."""

from credal.errors import (
    CredalError,
    FormatError,
    ImpossibleEvidence,
    Interrupted,
    LearningWarning,
    LimitExceeded,
    ModelError,
    QueryError,
)
from credal.inference.bounds import Bounds, Bracket, Probability
from credal.inference.marginals import Marginals, marginals
from credal.inference.query import query
from credal.inference.results import Estimate
from credal.inference.sampling import LikelihoodWeighting, RejectionSampling, sample
from credal.inference.scalars import expectation, probability
from credal.inference.tree_elimination import TreeElimination
from credal.io.bridges import from_pgmpy, from_pyagrum, to_pgmpy, to_pyagrum
from credal.io.files import example, load, load_evidence, save
from credal.learning.estimators import Dirichlet, ImpreciseDirichlet, MaximumLikelihood
from credal.learning.learn import learn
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
    "Dirichlet",
    "Estimate",
    "FormatError",
    "ImpossibleEvidence",
    "ImpreciseDirichlet",
    "Interrupted",
    "Intervals",
    "LearningWarning",
    "LikelihoodWeighting",
    "LimitExceeded",
    "Marginals",
    "MaximumLikelihood",
    "ModelError",
    "Network",
    "Node",
    "Probability",
    "ProbabilityTree",
    "QueryError",
    "RejectionSampling",
    "Status",
    "TreeElimination",
    "Vertices",
    "contaminate",
    "example",
    "expectation",
    "from_pgmpy",
    "from_pyagrum",
    "learn",
    "load",
    "load_evidence",
    "marginals",
    "probability",
    "query",
    "sample",
    "save",
    "to_pgmpy",
    "to_pyagrum",
]
