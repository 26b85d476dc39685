import unittest

from tally.split import receipt, split_evenly

FRIENDS = ["Ada", "Ben", "Cy"]


class SplitTest(unittest.TestCase):
    def test_even_bill(self):
        self.assertEqual(split_evenly(900, FRIENDS), {"Ada": 300, "Ben": 300, "Cy": 300})

    def test_shares_add_up(self):
        self.assertEqual(sum(split_evenly(1000, FRIENDS).values()), 1000)

    def test_receipt(self):
        self.assertEqual(receipt(1000, ["Ada", "Ben"], 20), "Ada: $6.00\nBen: $6.00")
