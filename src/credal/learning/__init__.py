"""Learning the rows of a network from data."""
