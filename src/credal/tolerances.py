"""Every tolerance that can bear on an answer, with the reason why it is safe.

Each is a share of the number that it judges. The first four judge a row's sum, which is one.
"""

# Rows

# A row whose sum is this close to one is kept as given, and rescaled only when it is packed.
KEPT_SUM_ERROR = 1e-12
# A row whose sum is this close to one was printed with few digits, and is rescaled at once.
RESCALED_SUM_ERROR = 0.01
# How far the rounding of a row's ends can move their exact sum.
SUM_ROUNDING = 2.0**-50
# An interval no wider than this cannot take up a sum's rounding, so its mass is found exactly.
NARROW_INTERVAL = 2.0**-40
# Two frequencies that a causal model makes equal may differ by this share, as rounded sums do.
AGREEMENT = 2.0**-40

# Arithmetic

# What a few operations can lose. A bound gives this share of each term away, on the safe side.
ROUNDING = 2.0**-47
# A smaller improvement may be rounding. To refuse it can only leave an inner value higher.
SMALLEST_GAIN = 2.0**-46
# A point is in a cone or a polytope if moving each number by this share would put it there.
BACKWARD_ERROR = 2.0**-46
# A linear program's point must come this close to its dual bound, as a share of sum |cost| p.
DUALITY_GAP = 2.0**-40
# The same for a large set, whose many sides each add their rounding. The bound holds either way.
LARGE_DUALITY_GAP = 2.0**-35
# A polytope is not split where it is thinner than this share; that can only leave a wider gap.
THINNEST_SPLIT = 2.0**-36
# A shared point that rules the evidence out moves this share of the way to its set's centre.
NUDGE = 2.0**-42
# A ray's entries are no smaller than this, so that products of a few cannot underflow.
SMALLEST_RAY_ENTRY = 1e-30
# Two graphs whose scores differ by less are equally good, as those that are equivalent are.
SCORE_ROUNDING = 2.0**-40

# Answers

DEFAULT_TOLERANCE = 1e-10
# A bracket this narrow is called exact.
EXACT = 1e-9
# No proof is asked to come closer to an inner value, since rounding could forbid it.
FINEST_TOLERANCE = 2.0**-42
# Where terms cancel, this share of sum |f| p is the finest that E[f] is resolved.
CANCELLATION = 2.0**-44
# What each node of a problem can add to the rounding of an answer.
ROUNDING_PER_NODE = 2.0**-50
# An inner value that is beyond an outer bound by more than this, and that rounding, is a bug.
CROSSING = 2.0**-34
