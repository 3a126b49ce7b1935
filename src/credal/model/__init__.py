"""Networks, nodes and credal sets: immutable values that import no algorithm."""
