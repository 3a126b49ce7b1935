"""Shared binary trees: combine with an operation cache, garbage collection, and outward pruning."""

cimport cython
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint32_t
from libc.string cimport memset

from credal._budget cimport release, reserve, spend
from credal._trees cimport (
    NO_VARIABLE, Forest, Pool, Slot, Split, Tree, add_leaf, add_shared_split, check_room, copied,
    copy_splits, mixed, resize_unique, take_slot,
)


cdef extern from "_platform.h" nogil:
    void prefetch "credal_prefetch"(const void* address)


cdef enum:
    STEP_WORK = 80
    FIRST_SLOTS = 32
    UNUSED = 0x7F7F7F7F
    NO_REQUEST = -1
    SPLITS_PER_MEMO = 4

# What the rounding of a mean over up to 2**21 variables can lose, and what its underflow can.
cdef double MEAN_ROUNDING = 2.0 ** -30
cdef double MEAN_UNDERFLOW = 2.0 ** -1000


@cython.final
@cython.no_gc_clear
cdef class Workspace:
    def __cinit__(self, Forest forest not None, int32_t whole_leaves):
        cdef int32_t leaf, value
        self.tree = Tree(forest)
        self.pool, self.meter = &self.tree.pool, forest.domain.meter
        self.whole_leaves, self.paired, self.pause_at = whole_leaves, NO_VARIABLE, INT64_MAX
        for value in range(whole_leaves):
            add_leaf(self.meter, self.pool, value, &leaf)
        reserve(self.meter, &self.calls, (forest.domain.variable_count + 1) * sizeof(Call))
        reserve(self.meter, &self.waiting, (forest.domain.variable_count + 1) * sizeof(int32_t))
        memset(self.waiting, 0, forest.domain.variable_count * sizeof(int32_t))
        resize_unique(self.meter, self.pool, FIRST_SLOTS)
        self.fit_cache(FIRST_SLOTS)

    def __dealloc__(self):
        release(self.meter, self.cache)
        release(self.meter, self.calls)
        release(self.meter, self.renamed)
        release(self.meter, self.means)
        release(self.meter, self.requests)
        release(self.meter, self.waiting)

    cdef int fit_cache(self, int64_t size) except -1 nogil:
        """Let the cache grow to so many entries, a power of two."""
        cdef int64_t at, old = <int64_t>self.cache_mask + 1 if self.cache != NULL else 0
        cdef Memo memo
        if size <= old:
            return 0
        check_room(size)
        reserve(self.meter, &self.cache, size * sizeof(Memo))
        memset(self.cache + old, 0, (size - old) * sizeof(Memo))
        self.cache_mask = size - 1
        for at in range(old):
            memo = self.cache[at]
            self.cache[mixed(memo.first, memo.second, memo.operation) & self.cache_mask] = memo
        return 0

    cdef int add(self, int32_t variable, int32_t low, int32_t high, int32_t* node) except -1 nogil:
        """The tree that splits on a variable, unless both branches are the same."""
        cdef int32_t[2] links = [low, high]
        if low == high:
            node[0] = low
            return 0
        return add_shared_split(self.meter, self.pool, variable, links, node)

    cdef int combine(self, Operation operation, int32_t first, int32_t second, int32_t* node) except -1 nogil:
        """Returns whether it finished before `pause_at`. If not, the cache keeps most of its work."""
        cdef Pool* pool = self.pool
        cdef Call* call
        cdef Memo* memo
        cdef int32_t result, depth = 0
        cdef int32_t[2] links
        while True:
            if operation <= OR and first < second:
                first, second = second, first
            if not is_trivial(operation, first, second, &result):
                memo = self.cache + (mixed(first, second, operation) & self.cache_mask)
                if memo.first == first and memo.second == second and memo.operation == <int32_t>operation:
                    result = memo.result
                else:
                    spend(self.meter, STEP_WORK)
                    if self.meter.work > self.pause_at:
                        return False
                    self.steps += 1
                    # A cache that forgets can make it exponential; earlier operations help too.
                    if max(self.steps, <uint32_t>pool.split_count // SPLITS_PER_MEMO) > self.cache_mask:
                        self.fit_cache(2 * (<int64_t>self.cache_mask + 1))
                    depth += open_call(self, self.calls + depth, operation, &first, &second)
                    continue
            while depth and self.calls[depth - 1].has_low:
                depth -= 1
                call = self.calls + depth
                links[0], links[1] = call.memo.result, result
                if links[1] == (FALSE if operation == WITHOUT else links[0]):
                    result = links[0]
                else:
                    add_shared_split(self.meter, pool, call.variable, links, &result)
                call.memo.result = result
                self.cache[mixed(call.memo.first, call.memo.second, operation) & self.cache_mask] = call.memo
            if depth == 0:
                node[0], self.steps = result, 0
                return True
            call = self.calls + depth - 1
            call.memo.result, call.has_low = result, True
            first, second = call.true_first, call.true_second

    cdef int collect(self, int32_t* roots, int64_t count, bint goes_on) except -1 nogil:
        """Drop all that these roots do not reach, and rename them. Only if work `goes_on` are
        the tables made again."""
        cdef Pool* pool = self.pool
        cdef int64_t at, size = <int64_t>pool.value_count + pool.split_count
        cdef int32_t node, leaves = 0, splits = pool.split_count, kept = 0
        cdef int32_t* renamed
        spend(self.meter, 10 * size)
        reserve(self.meter, &self.renamed, size * sizeof(int32_t))
        renamed = <int32_t*>memset(self.renamed, UNUSED & 0xFF, size * sizeof(int32_t)) + pool.value_count
        for at in range(count):
            renamed[roots[at]] = 0
        for node in range(splits - 1, -1, -1):
            if renamed[node] != UNUSED:
                renamed[pool.links[2 * node]] = renamed[pool.links[2 * node + 1]] = 0
        for node in range(pool.value_count):
            if node < self.whole_leaves or renamed[~node] != UNUSED:
                pool.values[leaves], renamed[~node] = pool.values[node], ~leaves
                leaves += 1
        for node in range(splits):
            if renamed[node] != UNUSED:
                pool.splits[kept] = Split(pool.splits[node].variable, 2 * kept)
                pool.links[2 * kept] = renamed[pool.links[2 * node]]
                pool.links[2 * kept + 1] = renamed[pool.links[2 * node + 1]]
                renamed[node] = kept
                kept += 1
        for at in range(count):
            roots[at] = renamed[roots[at]]
        pool.value_count, pool.split_count, pool.link_count, self.mean_count = leaves, kept, 2 * kept, 0
        return refill_tables(self) if goes_on else 0

    cdef int combine_pruned(
        self, Operation operation, int32_t first, int32_t second, double least, int32_t* node
    ) except -1 nogil:
        """AND or OR, in which a pair that is reached less often than `least` is not split.

        It goes a variable at a time, so that a pair's reach is known when its turn comes.
        """
        cdef int32_t at, branch, child, variable, count = 0, left = 0, taken = NO_REQUEST
        cdef Request* own
        cdef Call call
        cdef const double* chances
        update_means(self)
        self.stamp -= 1
        request(self, operation, first, second, 1, &count, &left)
        variable = min(variable_of(self.pool, first), variable_of(self.pool, second))
        while left:
            at = self.waiting[variable] - 1
            if at == NO_REQUEST:
                spend(self.meter, 1)
                variable += 1
                continue
            spend(self.meter, STEP_WORK)
            own, left = self.requests + at, left - 1
            self.waiting[variable] = own.next + 1
            first, second = own.first, own.second
            if own.reach < least:
                combine_means(self, operation, first, second, &own.result)
                continue
            own.next, taken, chances = taken, at, self.chances + 4 * variable
            open_call(self, &call, operation, &first, &second)
            for branch in range(2):
                child = request(
                    self, operation, first, second,
                    self.requests[at].reach * (chances[branch] + chances[2 + branch]) / 2, &count, &left,
                )
                self.requests[at].children[branch] = child
                first, second = call.true_first, call.true_second
        while taken != NO_REQUEST:
            spend(self.meter, STEP_WORK)
            own = self.requests + taken
            self.add(
                min(variable_of(self.pool, own.first), variable_of(self.pool, own.second)),
                self.requests[own.children[0]].result, self.requests[own.children[1]].result, &own.result,
            )
            taken = own.next
        node[0] = self.requests[0].result
        return True

    cdef double bound(self, int32_t node) except -1 nogil:
        """The bound on a pruned tree's probability."""
        update_means(self)
        return mean_of(self, node) if node < 0 else outward(self, self.means[node])

    cdef Tree finish(self, int32_t root):
        """One tree alone, in pools that fit it. The workspace is of no further use."""
        self.collect(&root, 1, False)
        self.pool.root = root
        release(self.meter, self.pool.unique)
        release(self.meter, self.cache)
        self.pool.unique, self.cache = NULL, NULL
        return copied(self.tree, self.tree.forest)


cdef Workspace reopened(Tree tree, int32_t whole_leaves):
    """A workspace that holds a copy of a finished tree, with the same ids."""
    cdef Workspace workspace = Workspace(tree.forest, whole_leaves)
    copy_splits(workspace.meter, workspace.pool, &tree.pool)
    with nogil:
        refill_tables(workspace)
    return workspace


def pair(Tree tree not None, int32_t variable):
    """Twice a Boolean tree where a variable is true, plus the tree where it is false."""
    cdef Workspace workspace = reopened(tree, 4)
    cdef int32_t root
    workspace.paired = variable
    with nogil:
        workspace.combine(PAIR, tree.pool.root, tree.pool.root, &root)
    return workspace.finish(root)


def minimal_sets(Tree tree not None):
    """The minimal sets of true variables that satisfy a monotone tree (Rauzy's method).

    They are the paths to true of a zero-suppressed tree, in which a skipped variable is false.
    """
    cdef Workspace workspace = reopened(tree, 2)
    cdef const Pool* pool = &tree.pool
    cdef int32_t node
    cdef int32_t[2] links = [FALSE, FALSE]
    cdef int32_t* sets
    reserve(workspace.meter, &workspace.renamed, (pool.split_count + 2) * sizeof(int32_t))
    sets = workspace.renamed + 2
    sets[FALSE], sets[TRUE] = FALSE, TRUE
    with nogil:
        for node in range(pool.split_count):
            links[0] = sets[node] = sets[pool.links[2 * node]]
            workspace.combine(WITHOUT, sets[pool.links[2 * node + 1]], pool.links[2 * node], links + 1)
            if links[1] != FALSE:
                add_shared_split(
                    workspace.meter, workspace.pool, pool.splits[node].variable, links, sets + node
                )
    return workspace.finish(sets[pool.root])


cdef int refill_tables(Workspace self) except -1 nogil:
    """Fill the unique table anew, and empty the cache."""
    cdef Pool* pool = self.pool
    cdef int32_t node
    cdef uint32_t hash, at
    cdef const int32_t* links
    spend(self.meter, 10 * <int64_t>pool.split_count)
    memset(pool.unique, 0, (<int64_t>pool.slot_mask + 1) * sizeof(Slot))
    memset(self.cache, 0, (<int64_t>self.cache_mask + 1) * sizeof(Memo))
    pool.slots_taken = 0
    for node in range(pool.split_count):
        links = pool.links + 2 * node
        if max(links[0], links[1], -1) + 1 != node:
            hash = mixed(links[0], links[1], pool.splits[node].variable)
            at = hash & pool.slot_mask
            while pool.unique[at].taken_by:
                at = (at + 1) & pool.slot_mask
            take_slot(self.meter, pool, at, hash, node)
    return 0


cdef inline bint is_trivial(
    Operation operation, int32_t first, int32_t second, int32_t* result
) noexcept nogil:
    cdef int32_t neutral = TRUE if operation == AND else FALSE
    if operation <= OR:
        if second >= 0 or first == second:
            result[0] = first
            return first == second
        if first == FALSE + TRUE - neutral or second == FALSE + TRUE - neutral:
            result[0] = FALSE + TRUE - neutral
            return True
        result[0] = first if second == neutral else second
        return second == neutral or first == neutral
    if operation == NOT:
        result[0] = FALSE + TRUE - first
        return first < 0
    if operation == PAIR:
        result[0] = ~(2 * ~first + ~second) if first < 0 and second < 0 else 0
        return first < 0 and second < 0
    result[0] = FALSE if second == TRUE else first
    return first < 0 or second < 0


cdef inline bint open_call(
    Workspace self, Call* call, Operation operation, int32_t* first, int32_t* second
) noexcept nogil:
    """Move both trees to the false branch of their first variable. Returns whether that made a call."""
    cdef const Pool* pool = self.pool
    cdef int32_t of_first = variable_of(pool, first[0]), of_second = variable_of(pool, second[0])
    call.memo = Memo(first[0], second[0], operation, 0)
    call.variable, call.has_low = min(of_first, of_second), False
    call.true_first, call.true_second = FALSE if operation == WITHOUT else first[0], second[0]
    if of_first == call.variable:
        first[0], call.true_first = pool.links[2 * first[0]], pool.links[2 * first[0] + 1]
    if of_second == call.variable:
        second[0], call.true_second = pool.links[2 * second[0]], pool.links[2 * second[0] + 1]
    if call.variable == self.paired:
        first[0] = call.true_first
        return False
    # The true branch's turn comes late enough for memory to answer.
    of_first, of_second = max(call.true_first, call.true_second), min(call.true_first, call.true_second)
    if of_second >= 0:
        prefetch(self.cache + (mixed(of_first, of_second, operation) & self.cache_mask))
        prefetch(pool.splits + of_first)
        prefetch(pool.splits + of_second)
        prefetch(pool.links + 2 * of_first)
        prefetch(pool.links + 2 * of_second)
    return True


# Pruned trees --------------------------------------------------------------------------------

cdef inline double mean_of(Workspace self, int32_t node) noexcept nogil:
    return self.pool.values[~node] if node < 0 else self.means[node]


cdef int32_t request(
    Workspace self, Operation operation, int32_t first, int32_t second, double reach, int32_t* count,
    int32_t* left,
) except -1 nogil:
    """The number of a pair's request. `count` is that of all, and `left` of those that wait."""
    cdef Request* own
    cdef Memo* memo
    cdef int32_t* head
    if first < second:
        first, second = second, first
    if <uint32_t>count[0] > self.cache_mask:
        self.fit_cache(2 * (<int64_t>self.cache_mask + 1))
    memo = self.cache + (mixed(first, second, self.stamp) & self.cache_mask)
    if memo.first == first and memo.second == second and memo.operation == self.stamp:
        self.requests[memo.result].reach += reach
        return memo.result
    memo[0] = Memo(first, second, self.stamp, count[0])
    reserve(self.meter, &self.requests, (<size_t>count[0] + 1) * sizeof(Request))
    own = self.requests + count[0]
    own.first, own.second, own.reach = first, second, reach
    count[0] += 1
    if is_trivial(operation, first, second, &own.result):
        pass
    elif second < 0:
        combine_means(self, operation, first, second, &own.result)
    else:
        head = self.waiting + min(variable_of(self.pool, first), variable_of(self.pool, second))
        own.next, head[0] = head[0] - 1, count[0]
        left[0] += 1
    return count[0] - 1


cdef int update_means(Workspace self) except -1 nogil:
    """Each split takes the end of its variable that moves its mean outward."""
    cdef const Pool* pool = self.pool
    cdef const double* chances
    cdef double low, high
    cdef int32_t node
    reserve(self.meter, &self.means, pool.split_count * sizeof(double))
    spend(self.meter, 5 * <int64_t>(pool.split_count - self.mean_count))
    for node in range(self.mean_count, pool.split_count):
        low, high = mean_of(self, pool.links[2 * node]), mean_of(self, pool.links[2 * node + 1])
        chances = self.chances + 4 * pool.splits[node].variable + 2 * ((high > low) == self.is_upper)
        self.means[node] = chances[0] * low + chances[1] * high
    self.mean_count = pool.split_count
    return 0


cdef inline double outward(Workspace self, double mean) noexcept nogil:
    if self.is_upper:
        return min(mean * (1 + MEAN_ROUNDING) + MEAN_UNDERFLOW, 1)
    return max(mean * (1 - MEAN_ROUNDING) - MEAN_UNDERFLOW, 0)


cdef int combine_means(
    Workspace self, Operation operation, int32_t first, int32_t second, int32_t* node
) except -1 nogil:
    """Fréchet's bounds, which hold however the two trees depend on each other."""
    cdef double one = mean_of(self, first), other = mean_of(self, second)
    if (operation == AND) == self.is_upper:
        node[0] = first if (one < other) == self.is_upper else second
        return 0
    one = outward(self, one + other if self.is_upper else one + other - 1 - 2 * MEAN_ROUNDING)
    node[0] = TRUE if one else FALSE
    return add_leaf(self.meter, self.pool, one, node) if 0 < one < 1 else 0
