"""What the package's tests share. LAYOUTCHECK_TEST_DEVICE names a torch device."""

import logging
import os
import unittest
import warnings

import torch
from layoutcheck import LayoutError, WeakCheckWarning
from layoutcheck import assert_layout_independent as check

torch.set_default_device(os.environ.get("LAYOUTCHECK_TEST_DEVICE", "cpu"))
logging.getLogger("layoutcheck").setLevel(logging.ERROR)


class Test(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(int(os.environ.get("LAYOUTCHECK_TEST_SEED", 0)))
        self.enterContext(warnings.catch_warnings())
        warnings.simplefilter("error", WeakCheckWarning)
        self.x = torch.randn(3, 4, 5)

    def failure(self, function, *args, checker=check, **kwargs):
        with self.assertRaises(LayoutError) as raised:
            checker(function, *args, **kwargs)
        return raised.exception

    def assert_reproduces(self, error, raises=AssertionError, **names):
        """Only the last line may fail."""
        *setup, last = error.reproducer.splitlines()
        self.assertNotIn("layoutcheck", error.reproducer)
        exec("\n".join(setup), names)
        with self.assertRaises(raises, msg=error.reproducer):
            exec(last, names)
