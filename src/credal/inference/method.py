"""What `query` asks of a method that it is given."""

from abc import ABC, abstractmethod

from credal._budget import Budget
from credal.inference.question import Question
from credal.inference.results import Estimate


class Method(ABC):
    """A way to estimate the answer to a query."""

    @abstractmethod
    def estimate(self, question: Question, budget: Budget) -> Estimate:
        """Answer within the budget, or raise `LimitExceeded`."""
