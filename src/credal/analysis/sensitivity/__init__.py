"""How a precise network's posterior depends on each entry of its tables."""
