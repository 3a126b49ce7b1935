"""The rest of the backward pass, for several functions at once."""

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from credal._budget cimport spend
from credal.solver._passes cimport BOUND, RELAXED, WEIGHT, Passes, View, table, view_row
from credal.solver._plan cimport NONE, Step, place
from credal.solver._problem cimport LOST
from credal.solver._real cimport (
    absolute, assign, is_negative, is_zero, least, negated, plus, real, scaled, times,
)
from credal.solver._sets cimport lowest, row_work


cdef int lower_expectations(
    Passes* passes, real* numbers, const Lanes* lanes, int32_t number, const uint8_t* is_settled,
    real* results,
) except -1 nogil:
    """Bound from below what the root would be, if each function were a step's table.

    The functions are in the first of the two tables. From a step that `is_settled`, no free row
    follows, so its weights are exact.
    """
    cdef int64_t entry, size = passes.schedule.largest_table
    cdef real* source = numbers + lanes.tables
    cdef real* target = source + size * lanes.most
    cdef uint8_t* source_used = lanes.is_used
    cdef uint8_t* target_used = lanes.is_used + size
    cdef int32_t lane
    while not is_settled[number]:
        advance(
            passes, numbers, number, lanes.width, source, source_used, target, target_used,
            numbers + lanes.tables + 2 * size * lanes.most,
        )
        source, target = target, source
        source_used, target_used = target_used, source_used
        number = passes.schedule.steps[number].parent
    cdef const real* weights = table(passes, numbers, number, WEIGHT)
    memset(results, 0, lanes.width * sizeof(real))
    size = <int64_t>passes.schedule.steps[number].size
    spend(passes.meter, size * (1 + lanes.width // 4))
    for entry in range(size):
        if source_used[entry]:
            for lane in range(lanes.width):
                results[lane] = plus(
                    results[lane], times(weights[entry], source[entry * lanes.width + lane])
                )
    return 0


cdef int advance(
    Passes* passes, real* numbers, int32_t child, int32_t width, const real* source,
    const uint8_t* source_used, real* target, uint8_t* target_used, real* scratch,
) except -1 nogil:
    """Take the functions from a step to its parent."""
    cdef const Step* step = passes.schedule.steps + passes.schedule.steps[child].parent
    cdef bint from_first = child == step.first
    cdef const real* first = table(passes, numbers, step.first, BOUND)
    cdef const real* second = table(passes, numbers, step.second, RELAXED)
    cdef const real* run
    cdef real* values = scratch + width
    cdef real* own
    cdef real low, high
    cdef int32_t row, block, index, entry, lane, at, beside, state
    cdef int64_t work, used
    cdef bint is_used
    cdef View view
    for row in range(step.block_count // step.blocks_per_row):
        view = view_row(passes, step, row)
        work = (4 + width // 2) * view.count + (row_work(view.row, width) if view.is_free else 0)
        for block in range(row * step.blocks_per_row, (row + 1) * step.blocks_per_row):
            used = 0
            for index in range(step.block_size):
                is_used = False
                for entry in range(view.count):
                    state, own = view.states[entry], values + entry * width
                    at = NONE
                    if state != LOST and view.upper[entry] > 0:
                        at = place(&step.from_first, block, index, state)
                        assign(&low, 1)
                        high = low
                        if step.second != NONE:
                            beside = place(&step.from_second, block, index, state)
                            if from_first:
                                low, high = second[beside], negated(second[beside + 1])
                            else:
                                low = high = absolute(first[at])
                                at = beside + is_negative(first[at])
                        if not source_used[at] or is_zero(high):
                            at = NONE
                    if at == NONE:
                        if is_used and view.is_free:
                            memset(own, 0, width * sizeof(real))
                        continue
                    run = source + <int64_t>at * width
                    if view.is_free:
                        if not is_used:
                            memset(values, 0, entry * width * sizeof(real))
                    else:
                        low, high = scaled(low, view.lower[entry]), scaled(high, view.lower[entry])
                        own = target
                    if is_used and not view.is_free:
                        for lane in range(width):
                            own[lane] = plus(own[lane], least(times(run[lane], low), times(run[lane], high)))
                    else:
                        for lane in range(width):
                            own[lane] = least(times(run[lane], low), times(run[lane], high))
                    is_used = True
                if is_used and view.is_free:
                    lowest(&passes.region, view.row, values, width, target, scratch)
                target_used[0] = is_used
                used += is_used
                target += width
                target_used += 1
            spend(passes.meter, used * work + 2 * <int64_t>step.block_size * view.count)
    return 0
