# The open regions of a best-first search, each a block of bytes with a floor.

from libc.math cimport isinf
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from credal._budget cimport Meter, release, reserve
from credal.solver.numerics._real cimport Wide, less


cdef struct Entry:
    Wide floor
    int64_t place  # of its block in `store`


cdef struct Heap:
    Meter* meter
    int64_t block_size
    int64_t count
    int64_t made     # the entries past `count` name the blocks that are free
    Entry* entries
    char* store


cdef inline bint below(Wide one, Wide other) noexcept nogil:
    """Either may be infinite."""
    if isinf(one.mantissa) or isinf(other.mantissa):
        return one.mantissa < other.mantissa
    return less(one, other)


cdef inline void free_heap(Heap* heap) noexcept nogil:
    release(heap.meter, heap.entries)
    release(heap.meter, heap.store)


cdef inline int make_room(Heap* heap) except -1 nogil:
    """For one more, so that no push fails after a region has been taken to be split."""
    reserve(heap.meter, &heap.store, (heap.count + 1) * heap.block_size + 1)
    return reserve(heap.meter, &heap.entries, (heap.count + 1) * sizeof(Entry))


cdef inline int push(Heap* heap, Wide floor, const void* block) except -1 nogil:
    """Of equal floors, a later one tends to be taken first."""
    cdef int64_t at = heap.count, place
    if at == heap.made:
        make_room(heap)
        heap.entries[at].place = at * heap.block_size
        heap.made += 1
    place = heap.entries[at].place
    memcpy(heap.store + place, block, heap.block_size)
    while at and not below(heap.entries[(at - 1) // 2].floor, floor):
        heap.entries[at] = heap.entries[(at - 1) // 2]
        at = (at - 1) // 2
    heap.entries[at] = Entry(floor, place)
    heap.count += 1
    return 0


cdef inline Wide pop(Heap* heap, void* block) noexcept nogil:
    """Take the lowest, and return its floor."""
    cdef Entry* entries = heap.entries
    cdef Entry top = entries[0], last = entries[heap.count - 1]
    cdef int64_t at = 0, child = 1
    heap.count -= 1
    while child < heap.count:
        child += child + 1 < heap.count and below(entries[child + 1].floor, entries[child].floor)
        if not below(entries[child].floor, last.floor):
            break
        entries[at], at, child = entries[child], child, 2 * child + 1
    entries[at] = last
    entries[heap.count] = top
    memcpy(block, heap.store + top.place, heap.block_size)
    return top.floor
