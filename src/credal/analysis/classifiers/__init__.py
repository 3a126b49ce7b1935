"""Posteriors of a class for whole arrays of cases, in closed form."""
