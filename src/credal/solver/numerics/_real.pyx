"""Wide numbers, as Python sees them."""

cimport cython
from libc.math cimport INFINITY, log


cdef Number boxed(Wide value):
    cdef Number number = Number.__new__(Number)
    number.value = value
    return number


cdef Wide unboxed(object number) except *:
    return (<Number>number).value if type(number) is Number else normalised(number, 0)


@cython.final
cdef class Number:
    """A float whose exponent has no limit."""

    def __init__(self, double value, long long exponent=0):
        self.value = normalised(value, exponent)

    def __reduce__(self):
        return Number, (self.value.mantissa, self.value.exponent)

    def __add__(self, other):
        return boxed(plus(self.value, unboxed(other)))

    def __sub__(self, other):
        return boxed(minus(self.value, unboxed(other)))

    def __mul__(self, other):
        return boxed(times(self.value, unboxed(other)))

    def __truediv__(self, other):
        cdef Wide divisor = unboxed(other)
        if is_zero(divisor):
            raise ZeroDivisionError
        return boxed(quotient(self.value, divisor))

    def __neg__(self):
        return boxed(negated(self.value))

    def __abs__(self):
        return boxed(absolute(self.value))

    def __lt__(self, other):
        return less(self.value, unboxed(other))

    def __gt__(self, other):
        return less(unboxed(other), self.value)

    def __le__(self, other):
        return not less(unboxed(other), self.value)

    def __ge__(self, other):
        return not less(self.value, unboxed(other))

    def __bool__(self):
        return not is_zero(self.value)

    def __float__(self):
        return to_double(self.value)

    def __repr__(self):
        return f"Number({self.value.mantissa} * 2**{512 * self.value.exponent})"

    def log(self):
        """The natural logarithm."""
        if is_zero(self.value):
            return -INFINITY
        return log(self.value.mantissa) + 512 * log(2) * self.value.exponent
