"""Fault trees in the Open-PSA Model Exchange Format."""

from credal.io.networks.openpsa.reading import read
from credal.io.networks.openpsa.source import ROOT
from credal.io.networks.openpsa.writing import is_fault_tree, write

__all__ = ["ROOT", "is_fault_tree", "read", "write"]
