# Probability trees in flat pools.
#
# A tree owns its pools, and never changes once built. An operation reads some trees and
# writes a new one: dropping a tree frees its pools.
#
# A node id is an index into `splits` if it is not negative, and else the complement (~) of an
# index into `values`. Children are stored before their parent, so a scan of `splits` goes
# bottom-up, a reverse scan top-down, and nothing recurses.
#
# A node has one parent, unless the tree is *shared*: then equal subtrees are stored once. Its
# variables have two states, so it needs no state sets, and come in rising order on every path.
# `_sharing` builds such trees, many in one pool, and only it collects garbage.
#
# A *state set* is a run of words. In a binary tree it is a bit mask. In a standard tree, where
# a variable is either open or fixed, it is one word: OPEN or the state.

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from credal._budget cimport Budget, Meter, reserve


cdef extern from "_platform.h" nogil:
    int credal_count_bits(uint32_t word)
    int credal_lowest_bit(uint32_t word)


cdef enum:
    OPEN = -1
    UNDECIDED = -1
    NO_VARIABLE = -1


cdef struct Split:
    int32_t variable
    # Index into `links` of the children's ids. In a binary tree the two branches' state sets
    # follow; together they are exactly the states still available at this node.
    int32_t first


# A place in the unique table, which finds a split by its variable and children.
cdef struct Slot:
    uint32_t hash
    int32_t taken_by  # the split's id plus one, or zero


cdef struct Pool:
    Split* splits
    int32_t* links
    double* values
    int32_t split_count
    int32_t link_count
    int32_t value_count
    int32_t root
    Slot* unique  # while a shared tree is being built; at most half full
    uint32_t slot_mask
    uint32_t slots_taken


# What the trees of one computation share.
cdef struct Domain:
    Meter* meter
    bint binary
    int32_t variable_count
    int32_t* sizes        # states of each variable
    int32_t* set_starts   # where each variable's state set lies in `context`
    int32_t* context      # the states available on the path being walked; all, between walks
    int32_t widest        # the most states of any variable


@cython.final
cdef class Forest:
    cdef Domain domain
    cdef readonly Budget budget
    cdef readonly tuple sizes


@cython.final
cdef class Tree:
    cdef Pool pool
    cdef readonly Forest forest


cdef void free_pool(Meter* meter, Pool* pool) noexcept nogil
cdef int copy_splits(Meter* meter, Pool* pool, const Pool* source) except -1 nogil
cdef Tree copied(Tree tree, Forest forest)
cdef int check_room(int64_t count) except -1 nogil
cdef int resize_unique(Meter* meter, Pool* pool, int64_t slots) except -1 nogil
cdef void open_all(const Domain* domain, int32_t variable, int32_t* states) noexcept nogil
cdef void reset_context(Domain* domain) noexcept nogil


cdef inline int32_t set_words(const Domain* domain, int32_t variable) noexcept nogil:
    return domain.set_starts[variable + 1] - domain.set_starts[variable]


cdef inline int32_t* available(const Domain* domain, int32_t variable) noexcept nogil:
    return domain.context + domain.set_starts[variable]


cdef inline int32_t arity(const Domain* domain, int32_t variable) noexcept nogil:
    return 2 if domain.binary else domain.sizes[variable]


cdef inline void copy_words(int32_t* to, const int32_t* source, int32_t count) noexcept nogil:
    cdef int32_t word
    if count == 1:
        to[0] = source[0]
        return
    for word in range(count):
        to[word] = source[word]


cdef inline bint has_state(const Domain* domain, const int32_t* states, int32_t state) noexcept nogil:
    if domain.binary:
        return (<uint32_t>states[state >> 5] >> (state & 31)) & 1
    return states[0] == OPEN or states[0] == state


cdef inline void add_state(int32_t* mask, int32_t state) noexcept nogil:
    mask[state >> 5] |= <int32_t>(<uint32_t>1 << (state & 31))


cdef inline void fix_state(
    const Domain* domain, int32_t variable, int32_t* states, int32_t state
) noexcept nogil:
    cdef int32_t word
    if not domain.binary:
        states[0] = state
        return
    for word in range(set_words(domain, variable)):
        states[word] = 0
    add_state(states, state)


cdef inline int32_t count_states(
    const Domain* domain, int32_t variable, const int32_t* states
) noexcept nogil:
    cdef int32_t word, count = 0
    if not domain.binary:
        return domain.sizes[variable] if states[0] == OPEN else 1
    for word in range(set_words(domain, variable)):
        if states[word] & (<uint32_t>states[word] - 1):
            count += credal_count_bits(states[word])
        elif states[word]:
            count += 1
    return count


cdef inline int32_t list_states(
    const Domain* domain, int32_t variable, const int32_t* states, int32_t* listed
) noexcept nogil:
    """Write the states of a set to `listed`, and return how many they are."""
    cdef int32_t word, count = 0
    cdef uint32_t bits
    if not domain.binary:
        if states[0] != OPEN:
            listed[0] = states[0]
            return 1
        for count in range(domain.sizes[variable]):
            listed[count] = count
        return domain.sizes[variable]
    for word in range(set_words(domain, variable)):
        bits = states[word]
        while bits:
            listed[count] = 32 * word + credal_lowest_bit(bits)
            count += 1
            bits &= bits - 1
    return count


cdef inline const int32_t* branch_states(
    const Domain* domain, const Pool* pool, Split split, int32_t branch
) noexcept nogil:
    """The state set of a binary split's branch."""
    return pool.links + split.first + 2 + branch * set_words(domain, split.variable)


cdef inline int32_t branch_size(
    const Domain* domain, const Pool* pool, Split split, int32_t branch
) noexcept nogil:
    if not domain.binary:
        return 1
    return count_states(domain, split.variable, branch_states(domain, pool, split, branch))


cdef inline int32_t split_size(const Domain* domain, const Pool* pool, Split split) noexcept nogil:
    """How many states are available at a split."""
    if not domain.binary:
        return domain.sizes[split.variable]
    return branch_size(domain, pool, split, 0) + branch_size(domain, pool, split, 1)


cdef inline int32_t decided_branch(
    const Domain* domain, const Pool* pool, Split split, const int32_t* states
) noexcept nogil:
    """The one branch that holds all of `states`, or UNDECIDED."""
    cdef int32_t word, words, on_left = 0, on_right = 0
    cdef const int32_t* left
    if not domain.binary:
        return states[0]
    words = set_words(domain, split.variable)
    left = pool.links + split.first + 2
    if words == 1:
        on_left = states[0] & left[0]
        on_right = states[0] & ~left[0]
    else:
        for word in range(words):
            on_left |= states[word] & left[word]
            on_right |= states[word] & ~left[word]
    return 1 if not on_left else UNDECIDED if on_right else 0


cdef inline void narrow(
    const Domain* domain, const Pool* pool, Split split, int32_t branch,
    const int32_t* states, int32_t* narrowed,
) noexcept nogil:
    """Write those of `states` that lie in a branch."""
    cdef int32_t word
    cdef const int32_t* mask
    if not domain.binary:
        narrowed[0] = branch
        return
    mask = branch_states(domain, pool, split, branch)
    narrowed[0] = states[0] & mask[0]
    for word in range(1, set_words(domain, split.variable)):
        narrowed[word] = states[word] & mask[word]


cdef inline int add_leaf(Meter* meter, Pool* pool, double value, int32_t* node) except -1 nogil:
    if pool.value_count & 0xFFFFF == 0xFFFFF:
        check_room(pool.value_count)
    reserve(meter, &pool.values, (<size_t>pool.value_count + 1) * sizeof(double))
    pool.values[pool.value_count] = value
    node[0] = ~pool.value_count
    pool.value_count += 1
    return 0


cdef inline int add_split(
    const Domain* domain, Pool* pool, int32_t variable, const int32_t* links, int32_t* node
) except -1 nogil:
    """An inner node of a tree that is not shared. Children that are equal leaves become one leaf.

    `links` is laid out as in the pool, and must not point into it.
    """
    cdef int32_t branch, children = arity(domain, variable), count = children
    for branch in range(children):
        if links[branch] >= 0 or pool.values[~links[branch]] != pool.values[~links[0]]:
            break
    else:
        for branch in range(children - 1, 0, -1):
            if ~links[branch] == pool.value_count - 1:
                pool.value_count -= 1
        node[0] = links[0]
        return 0
    if domain.binary:
        count += 2 * set_words(domain, variable)
    return append_split(domain.meter, pool, variable, links, count, node)


cdef inline uint32_t mixed(uint32_t first, uint32_t second, uint32_t third) noexcept nogil:
    cdef uint64_t word = (<uint64_t>first << 32 | second) * 0x9E3779B97F4A7C15ULL
    return ((word ^ word >> 32) + third) * 0xC2B2AE3D27D4EB4FULL >> 32


cdef inline bint is_split(
    const Pool* pool, int32_t node, int32_t variable, const int32_t* links
) noexcept nogil:
    return (
        pool.links[2 * node] == links[0] and pool.links[2 * node + 1] == links[1]
        and pool.splits[node].variable == variable
    )


cdef inline int add_shared_split(
    Meter* meter, Pool* pool, int32_t variable, const int32_t* links, int32_t* node
) except -1 nogil:
    """The inner node with these two children, which is made only if there is none yet.

    Most nodes are made right after a child. Those are found there, and spare the table a slot.
    """
    cdef uint32_t hash = mixed(links[0], links[1], variable), at = hash & pool.slot_mask
    cdef int32_t after = max(links[0], links[1], -1) + 1
    if after == pool.split_count:
        return append_split(meter, pool, variable, links, 2, node)
    if is_split(pool, after, variable, links):
        node[0] = after
        return 0
    while pool.unique[at].taken_by:
        if pool.unique[at].hash == hash and is_split(pool, pool.unique[at].taken_by - 1, variable, links):
            node[0] = pool.unique[at].taken_by - 1
            return 0
        at = (at + 1) & pool.slot_mask
    append_split(meter, pool, variable, links, 2, node)
    return take_slot(meter, pool, at, hash, node[0])


cdef inline int take_slot(Meter* meter, Pool* pool, uint32_t at, uint32_t hash, int32_t node) except -1 nogil:
    pool.unique[at] = Slot(hash, node + 1)
    pool.slots_taken += 1
    if pool.slots_taken > pool.slot_mask // 2:
        resize_unique(meter, pool, 2 * (<int64_t>pool.slot_mask + 1))
    return 0


cdef inline int append_split(
    Meter* meter, Pool* pool, int32_t variable, const int32_t* links, int32_t count, int32_t* node
) except -1 nogil:
    """The one constructor of inner nodes."""
    cdef int32_t branch
    if pool.link_count > 2 ** 30:
        check_room(<int64_t>pool.link_count + count)
    reserve(meter, &pool.splits, (<size_t>pool.split_count + 1) * sizeof(Split))
    reserve(meter, &pool.links, (<size_t>pool.link_count + count) * sizeof(int32_t))
    for branch in range(count):
        pool.links[pool.link_count + branch] = links[branch]
    pool.splits[pool.split_count] = Split(variable, pool.link_count)
    pool.link_count += count
    node[0] = pool.split_count
    pool.split_count += 1
    return 0


# Makes the tree of a table from a subtree for each cell, the last axis fastest.
cdef struct Builder:
    Domain* domain
    Pool* pool
    int32_t* nodes  # a stack of finished subtrees
    int64_t count
    int32_t* links


cdef int finish_cell(Builder* builder, int64_t done, const int32_t* axes, int32_t axis_count) except -1 nogil


# The walk visits each context in which some trees, taken together, differ. It never branches on
# the `summed` or the `kept` variable. Instead it follows a sum of *terms*, one for each block
# of their states that the trees tell apart. A term's words are the node that it has reached in
# each tree, then its two state sets. The leaves that it has reached are in its weight, and once
# it has reached all, it moves into the `sums`: one number for each kept state.

cdef struct Frame:
    Split split         # the split being followed, which lies in `source`
    const Pool* source
    int32_t branch
    int64_t terms_begin
    int64_t terms_end
    int64_t saved       # index into `trail` of the states available above, then the new links


cdef struct Walk:
    Domain* domain
    const Pool** trees
    int32_t tree_count
    int32_t summed
    int32_t kept
    bint keeps_both     # whether the sums tell the summed variable's states apart too, slowest
    # With a kept variable, this turns the sums into a leaf's value.
    double (*reduce)(void* data, const double* sums) noexcept nogil
    void* data
    int64_t reduce_work
    int64_t most_leaves
    int64_t splits_walked
    int64_t leaves_walked
    # Scratch space
    int32_t kept_at     # where in a term the kept variable's state set lies
    int32_t term_words
    int32_t sum_count
    int32_t* terms
    int32_t* listed
    double* weights
    double* sums        # for each depth
    Frame* frames
    int32_t* trail


cdef Walk new_walk(Domain* domain, int32_t summed, int32_t kept) noexcept nogil
cdef int run_walk(Walk* walk, Pool* result) except -1 nogil
cdef void free_walk(Walk* walk) noexcept nogil
cdef Tree walk_trees(list trees, Walk* walk, bint build)
