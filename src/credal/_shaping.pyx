"""Information gain, and the reordering and pruning of trees that it guides.

A *mass* is a sum of values divided by the number of cells in the whole tree, so that it stays
finite however many variables there are.
"""

cimport cython
from libc.math cimport log
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport qsort
from libc.string cimport memset

from credal._budget cimport Meter, release, reserve, spend
from credal._trees cimport (
    NO_VARIABLE, Domain, Forest, Pool, Split, Tree, Walk, add_leaf, add_split, add_state, arity,
    available, branch_size, branch_states, copy_words, free_pool, free_walk, list_states,
    new_walk, reset_context, run_walk, set_words, split_size,
)


# A gain below this share of the region's mass is rounding, and says nothing.
cdef double NO_GAIN = 1e-13


cdef struct StateMass:
    double mass
    int32_t state


cdef struct Choice:
    int32_t variable
    double gain  # not yet divided by the whole mass


# A split under construction, with the part of the old tree that it stands for.
cdef struct Pending:
    int32_t variable
    int32_t branch
    int32_t piece
    int64_t saved  # index into `trail` of the states available above, then the new links


cdef inline double gain_term(double mass, double even_mass) noexcept nogil:
    """A branch's part in a split's gain; `even_mass` is what it would hold of a flat region."""
    return mass * log(mass / even_mass) if mass > 0 and even_mass > 0 else 0


cdef int by_mass(const void* first, const void* second) noexcept nogil:
    cdef const StateMass* a = <const StateMass*>first
    cdef const StateMass* b = <const StateMass*>second
    return -1 if a.mass < b.mass else 1 if a.mass > b.mass else a.state - b.state


@cython.final
@cython.no_gc_clear
cdef class Shaper:
    """Measures, reorders and prunes the trees of one forest, reusing its scratch space."""

    cdef Forest forest
    cdef Domain* domain
    cdef Meter* meter
    cdef double* means         # of each split's region
    cdef double* volumes       # each split's share of the cells
    cdef int64_t* mass_starts
    cdef double* surpluses     # each state's mass, less what a flat variable would give it
    cdef int32_t* touched      # the variables whose surpluses are in use
    cdef int32_t touched_count
    cdef char* is_touched
    cdef int32_t* listed
    cdef StateMass* sorted
    cdef int32_t* left         # the first branch of the last variable rated
    cdef int32_t* renamed
    cdef int32_t* trail
    cdef Pending* pending
    cdef Pool* pieces
    cdef int32_t piece_count
    cdef Walk walk

    def __cinit__(self, Forest forest not None):
        cdef int32_t variable, count
        self.forest = forest
        self.domain = &forest.domain
        self.walk = new_walk(self.domain, NO_VARIABLE, NO_VARIABLE)
        self.meter = self.domain.meter
        count = self.domain.variable_count
        reserve(self.meter, &self.mass_starts, (count + 1) * sizeof(int64_t))
        self.mass_starts[0] = 0
        for variable in range(count):
            self.mass_starts[variable + 1] = self.mass_starts[variable] + self.domain.sizes[variable]
        reserve(self.meter, &self.surpluses, self.mass_starts[count] * sizeof(double))
        reserve(self.meter, &self.touched, count * sizeof(int32_t))
        reserve(self.meter, &self.is_touched, count + 1)
        memset(self.is_touched, 0, count)
        reserve(self.meter, &self.listed, self.domain.widest * sizeof(int32_t))
        reserve(self.meter, &self.sorted, self.domain.widest * sizeof(StateMass))
        reserve(self.meter, &self.left, self.domain.widest * sizeof(int32_t))
        reserve(self.meter, &self.walk.trees, sizeof(Pool*))
        self.walk.tree_count = 1

    def __dealloc__(self):
        if self.meter == NULL:
            return
        self.release_scratch()
        free_walk(&self.walk)
        release(self.meter, self.mass_starts)
        release(self.meter, self.surpluses)
        release(self.meter, self.touched)
        release(self.meter, self.is_touched)
        release(self.meter, self.listed)
        release(self.meter, self.sorted)
        release(self.meter, self.left)
        release(self.meter, self.trail)
        release(self.meter, self.pending)

    cdef void release_scratch(self) noexcept nogil:
        """Free what grows with a tree's size."""
        cdef int32_t piece
        for piece in range(self.piece_count):
            free_pool(self.meter, self.pieces + piece)
        release(self.meter, self.pieces)
        release(self.meter, self.means)
        release(self.meter, self.volumes)
        release(self.meter, self.renamed)
        self.pieces = NULL
        self.means = self.volumes = NULL
        self.renamed = NULL
        self.piece_count = 0

    cdef Tree new_tree_beside(self, Tree tree):
        if tree.forest is not self.forest:
            raise ValueError("the tree belongs to another forest")
        return Tree(tree.forest)

    def gain(self, Tree tree not None, int32_t variable):
        """The gain of the best first split on a variable, and that split's first branch."""
        cdef double mass, gain = 0
        self.new_tree_beside(tree)
        if tree.forest.sizes[variable] < 2:
            return 0.0, [0]
        with nogil:
            mass = self.measure_states(&tree.pool)
            self.touch(variable)
            gain = self.rate(variable, mass)
        if self.domain.binary:
            count = list_states(self.domain, variable, self.left, self.listed)
            first = [self.listed[index] for index in range(count)]
        else:
            first = [0]
        return max(gain / mass, 0.0) if mass > 0 else 0.0, first

    def reorder(self, Tree tree not None):
        """The same function, rebuilt with the most informative split first at every node."""
        cdef Tree result = self.new_tree_beside(tree)
        try:
            with nogil:
                self.rebuild(&tree.pool, &result.pool)
        except BaseException:
            reset_context(self.domain)
            raise
        finally:
            self.release_scratch()
        return result

    def prune(self, Tree tree not None, double threshold):
        """The tree with each split over leaves that gains at most `threshold` averaged away."""
        cdef Tree result = self.new_tree_beside(tree)
        try:
            with nogil:
                self.mark_pruned(&tree.pool, threshold)
                self.copy_unpruned(&tree.pool, &result.pool)
        finally:
            self.release_scratch()
        return result

    # Gain

    cdef inline double mean_of(self, const Pool* pool, int32_t node) noexcept nogil:
        return self.means[node] if node >= 0 else pool.values[~node]

    cdef double measure(self, const Pool* pool) except -1 nogil:
        """Fill `means` and `volumes`, and return the whole mass."""
        cdef const Domain* domain = self.domain
        cdef int32_t node, branch, child
        cdef double total
        cdef Split split
        reserve(self.meter, &self.means, pool.split_count * sizeof(double))
        reserve(self.meter, &self.volumes, pool.split_count * sizeof(double))
        for node in range(pool.split_count):
            spend(self.meter, 8)
            split = pool.splits[node]
            total = 0
            for branch in range(arity(domain, split.variable)):
                child = pool.links[split.first + branch]
                total += self.mean_of(pool, child) * branch_size(domain, pool, split, branch)
            self.means[node] = total / split_size(domain, pool, split)
        if pool.root >= 0:
            self.volumes[pool.root] = 1
        for node in range(pool.split_count - 1, -1, -1):
            split = pool.splits[node]
            total = self.volumes[node] / split_size(domain, pool, split)
            for branch in range(arity(domain, split.variable)):
                child = pool.links[split.first + branch]
                if child >= 0:
                    self.volumes[child] = total * branch_size(domain, pool, split, branch)
        return self.mean_of(pool, pool.root)

    cdef inline double* touch(self, int32_t variable) noexcept nogil:
        cdef double* surplus = self.surpluses + self.mass_starts[variable]
        if not self.is_touched[variable]:
            self.is_touched[variable] = True
            self.touched[self.touched_count] = variable
            self.touched_count += 1
            memset(surplus, 0, self.domain.sizes[variable] * sizeof(double))
        return surplus

    cdef double measure_states(self, const Pool* pool) except -1 nogil:
        """Fill `surpluses` for each variable that the tree splits on; return the whole mass."""
        cdef const Domain* domain = self.domain
        cdef double* surplus
        cdef double per_state, shift, mass = self.measure(pool)
        cdef int32_t node, branch, index
        cdef Split split
        for index in range(self.touched_count):
            self.is_touched[self.touched[index]] = False
        self.touched_count = 0
        for node in range(pool.split_count):
            spend(self.meter, 8)
            split = pool.splits[node]
            surplus = self.touch(split.variable)
            per_state = self.volumes[node] / split_size(domain, pool, split)
            for branch in range(arity(domain, split.variable)):
                shift = self.mean_of(pool, pool.links[split.first + branch]) - self.means[node]
                if not domain.binary:
                    surplus[branch] += per_state * shift
                    continue
                for index in range(list_states(
                    domain, split.variable, branch_states(domain, pool, split, branch), self.listed
                )):
                    surplus[self.listed[index]] += per_state * shift
        return mass

    cdef double rate(self, int32_t variable, double mass) noexcept nogil:
        """The gain of the best split on a variable, times the mass. Sets `left`."""
        cdef const Domain* domain = self.domain
        cdef const double* surplus = self.surpluses + self.mass_starts[variable]
        cdef int32_t count = list_states(domain, variable, available(domain, variable), self.listed)
        cdef int32_t index, cut = 1
        cdef double gain = 0, best = -1, below = 0, even = mass / count
        if not domain.binary:
            for index in range(count):
                gain += gain_term(even + surplus[index], even)
            return gain
        for index in range(count):
            self.sorted[index] = StateMass(even + surplus[self.listed[index]], self.listed[index])
        if count > 2:
            qsort(self.sorted, count, sizeof(StateMass), by_mass)
        for index in range(1, count):
            below += self.sorted[index - 1].mass
            gain = gain_term(below, even * index) + gain_term(mass - below, even * (count - index))
            if gain > best:
                best, cut = gain, index
        memset(self.left, 0, set_words(domain, variable) * sizeof(int32_t))
        for index in range(count):
            if (index < cut) == (2 * cut <= count):
                add_state(self.left, self.sorted[index].state)
        return best

    # Reordering

    cdef int32_t choose_split(self, const Pool* piece) except -1 nogil:
        """The variable to split a region on. Sets `left` to the smaller branch."""
        cdef double gain, mass = self.measure_states(piece)
        cdef Choice best = Choice(NO_VARIABLE, NO_GAIN * mass)
        cdef Split root = piece.splits[piece.root]
        cdef int32_t index
        for index in range(self.touched_count):
            gain = self.rate(self.touched[index], mass)
            if gain > best.gain:
                best = Choice(self.touched[index], gain)
        if best.variable != NO_VARIABLE:
            self.rate(best.variable, mass)
            return best.variable
        # No split gains by itself, as in a parity. The old root at least makes progress.
        if self.domain.binary:
            index = branch_size(self.domain, piece, root, 1) < branch_size(self.domain, piece, root, 0)
            copy_words(
                self.left, branch_states(self.domain, piece, root, index),
                set_words(self.domain, root.variable),
            )
        return root.variable

    cdef int cut_piece(self, const Pool* source, int32_t piece) except -1 nogil:
        """Make a piece hold what `source` is within the current context."""
        cdef Pool* pool = self.pieces + piece
        pool.split_count = pool.link_count = pool.value_count = 0
        self.walk.trees[0] = source
        return run_walk(&self.walk, pool)

    cdef int reserve_pieces(self, int32_t count) except -1 nogil:
        if count > self.piece_count:
            reserve(self.meter, &self.pieces, count * sizeof(Pool))
            memset(self.pieces + self.piece_count, 0, (count - self.piece_count) * sizeof(Pool))
            self.piece_count = count
        return 0

    cdef int rebuild(self, const Pool* source, Pool* result) except -1 nogil:
        cdef Domain* domain = self.domain
        cdef int32_t node, variable, words, word, piece = 0
        cdef int64_t depth = 0, trail_top = 0
        cdef int32_t* saved
        cdef Pending* split
        self.reserve_pieces(1)
        self.cut_piece(source, 0)
        while True:
            if self.pieces[piece].root >= 0:
                variable = self.choose_split(self.pieces + piece)
                words = set_words(domain, variable)
                reserve(self.meter, &self.pending, (depth + 1) * sizeof(Pending))
                split = self.pending + depth
                split[0] = Pending(variable, 0, piece, trail_top)
                trail_top += 3 * words + arity(domain, variable)
                reserve(self.meter, &self.trail, trail_top * sizeof(int32_t))
                saved = self.trail + split.saved
                copy_words(saved, available(domain, variable), words)
                if domain.binary:
                    for word in range(words):
                        saved[words + 2 + word] = self.left[word]
                        saved[2 * words + 2 + word] = saved[word] & ~self.left[word]
                depth += 1
            else:
                add_leaf(self.meter, result, self.pieces[piece].values[~self.pieces[piece].root], &node)
                while True:
                    if depth == 0:
                        result.root = node
                        return 0
                    split = self.pending + depth - 1
                    variable = split.variable
                    words = set_words(domain, variable)
                    saved = self.trail + split.saved
                    saved[words + split.branch] = node
                    split.branch += 1
                    if split.branch < arity(domain, variable):
                        break
                    copy_words(available(domain, variable), saved, words)
                    add_split(domain, result, variable, saved + words, &node)
                    trail_top = split.saved
                    depth -= 1
            if domain.binary:
                copy_words(available(domain, variable), saved + (1 + split.branch) * words + 2, words)
            else:
                available(domain, variable)[0] = split.branch
            piece = split.piece + 1
            self.reserve_pieces(piece + 1)
            self.cut_piece(self.pieces + split.piece, piece)
            # The last branch takes its parent's place, or a lopsided tree would be held many times.
            if split.branch == arity(domain, variable) - 1:
                self.pieces[piece], self.pieces[piece - 1] = self.pieces[piece - 1], self.pieces[piece]
                piece -= 1

    # Pruning

    cdef int mark_pruned(self, const Pool* pool, double threshold) except -1 nogil:
        """Set `renamed` to whether each split becomes a leaf."""
        cdef const Domain* domain = self.domain
        cdef double loss, allowed = threshold * self.measure(pool)
        cdef int32_t node, branch, child
        cdef Split split
        reserve(self.meter, &self.renamed, pool.split_count * sizeof(int32_t))
        for node in range(pool.split_count):
            spend(self.meter, 10)
            split = pool.splits[node]
            self.renamed[node] = False
            loss = 0
            for branch in range(arity(domain, split.variable)):
                child = pool.links[split.first + branch]
                if child >= 0 and not self.renamed[child]:
                    break
                loss += (
                    gain_term(self.mean_of(pool, child), self.means[node])
                    * branch_size(domain, pool, split, branch)
                )
            else:
                # Equal leaves never share a split, so at zero a rounded loss must not count.
                loss *= self.volumes[node] / split_size(domain, pool, split)
                self.renamed[node] = threshold > 0 and loss <= allowed
        return 0

    cdef int copy_unpruned(self, const Pool* pool, Pool* result) except -1 nogil:
        cdef const Domain* domain = self.domain
        cdef int32_t node, branch, child, count
        cdef int32_t pruned = 2 ** 31 - 1  # no id
        cdef Split split
        for node in range(pool.split_count):
            spend(self.meter, 10)
            if self.renamed[node]:
                self.renamed[node] = pruned
                continue
            split = pool.splits[node]
            count = arity(domain, split.variable)
            if domain.binary:
                count += 2 * set_words(domain, split.variable)
            reserve(self.meter, &self.trail, count * sizeof(int32_t))
            copy_words(self.trail, pool.links + split.first, count)
            for branch in range(arity(domain, split.variable)):
                child = self.trail[branch]
                if child >= 0 and self.renamed[child] != pruned:
                    self.trail[branch] = self.renamed[child]
                else:
                    add_leaf(self.meter, result, self.mean_of(pool, child), self.trail + branch)
            add_split(domain, result, split.variable, self.trail, self.renamed + node)
        if pool.root >= 0 and self.renamed[pool.root] != pruned:
            result.root = self.renamed[pool.root]
        else:
            add_leaf(self.meter, result, self.mean_of(pool, pool.root), &result.root)
        return 0
