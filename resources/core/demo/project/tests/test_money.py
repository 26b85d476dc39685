import unittest

from tally.money import add_tip, format_cents


class MoneyTest(unittest.TestCase):
    def test_formats_thousands(self):
        self.assertEqual(format_cents(123456), "$1,234.56")

    def test_tip_rounds_half_up(self):
        self.assertEqual(add_tip(1010, 15), 1162)
