"""Bounds on causal effects and counterfactuals, from data and a graph."""
