import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import opvet


def test_checks_that_overlap_leave_warnings_on():
    first_began, second_began = threading.Event(), threading.Event()

    def check_with(begun, wait):
        def kernel(x):
            begun.set()
            wait(60)
            return -x

        return opvet.check(kernel, lambda x: -x, "x: n -> y: n", dtypes=["float32"])

    before = list(warnings.filters)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(check_with, first_began, second_began.wait)
        first_began.wait(60)
        assert check_with(second_began, first.result)
    assert warnings.filters == before
