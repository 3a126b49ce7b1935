"""Inference in credal networks: Bayesian networks whose rows are sets of distributions."""

from credal import plot
from credal.analysis.assignments.most_probable import MostProbable, most_probable
from credal.analysis.batches import query_many
from credal.analysis.classification import Classification, classify
from credal.analysis.decisions import Decision, decide
from credal.analysis.explanation import Explanation, explain
from credal.analysis.reliability.cut_sets import CutSets, cut_sets
from credal.analysis.reliability.importance import Importance, importance
from credal.analysis.robustness import Robustness, robustness
from credal.analysis.sensitivity.derivatives import Sensitivity, sensitivity
from credal.analysis.sensitivity.function import SensitivityFunction
from credal.causal.model import CausalModel
from credal.causal.questions import counterfactual, effect
from credal.errors import (
    CredalError,
    FormatError,
    ImpossibleEvidence,
    Interrupted,
    LearningWarning,
    LimitExceeded,
    MissingExtra,
    ModelError,
    QueryError,
    SolverError,
)
from credal.inference.bounds import Bounds, Bracket, Probability
from credal.inference.likelihood import Likelihood
from credal.inference.marginals import Marginals, marginals
from credal.inference.query import query
from credal.inference.results import Estimate
from credal.inference.sampling import LikelihoodWeighting, RejectionSampling, sample
from credal.inference.scalars import expectation, probability
from credal.inference.tree_elimination import TreeElimination
from credal.inference.variational import BeliefPropagation, Estimates, MeanField
from credal.io.networks.bridges import from_pgmpy, from_pyagrum, to_pgmpy, to_pyagrum
from credal.io.networks.files import example, load, load_evidence, save
from credal.learning.estimators import Dirichlet, ImpreciseDirichlet, MaximumLikelihood
from credal.learning.learn import learn
from credal.learning.structure.learn import learn_structure
from credal.model.constraints import Constraints
from credal.model.contamination import contaminate
from credal.model.dynamic import unroll
from credal.model.gates import Gate
from credal.model.intervention import intervene
from credal.model.network import Network
from credal.model.node import Node
from credal.model.noisy import NoisyMax, NoisyOr
from credal.model.perturbation import perturb
from credal.model.reversal import reverse_arc
from credal.model.sets import CredalSet, Intervals, Vertices
from credal.model.ties import Extensive, Shared
from credal.plot.dot import to_dot
from credal.solver.statistics import Statistics, Status
from credal.trees import ProbabilityTree

__version__ = "0.1.0"

__all__ = [
    "BeliefPropagation",
    "Bounds",
    "Bracket",
    "CausalModel",
    "Classification",
    "Constraints",
    "CredalError",
    "CredalSet",
    "CutSets",
    "Decision",
    "Dirichlet",
    "Estimate",
    "Estimates",
    "Explanation",
    "Extensive",
    "FormatError",
    "Gate",
    "Importance",
    "ImpossibleEvidence",
    "ImpreciseDirichlet",
    "Interrupted",
    "Intervals",
    "LearningWarning",
    "Likelihood",
    "LikelihoodWeighting",
    "LimitExceeded",
    "Marginals",
    "MaximumLikelihood",
    "MeanField",
    "MissingExtra",
    "ModelError",
    "MostProbable",
    "Network",
    "Node",
    "NoisyMax",
    "NoisyOr",
    "Probability",
    "ProbabilityTree",
    "QueryError",
    "RejectionSampling",
    "Robustness",
    "Sensitivity",
    "SensitivityFunction",
    "Shared",
    "SolverError",
    "Statistics",
    "Status",
    "TreeElimination",
    "Vertices",
    "classify",
    "contaminate",
    "counterfactual",
    "cut_sets",
    "decide",
    "effect",
    "example",
    "expectation",
    "explain",
    "from_pgmpy",
    "from_pyagrum",
    "importance",
    "intervene",
    "learn",
    "learn_structure",
    "load",
    "load_evidence",
    "marginals",
    "most_probable",
    "perturb",
    "plot",
    "probability",
    "query",
    "query_many",
    "reverse_arc",
    "robustness",
    "sample",
    "save",
    "sensitivity",
    "to_dot",
    "to_pgmpy",
    "to_pyagrum",
    "unroll",
]
