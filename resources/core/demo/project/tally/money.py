"""Amounts of money, kept as whole cents."""


def format_cents(cents):
    sign = "-" if cents < 0 else ""
    dollars, rest = divmod(abs(cents), 100)
    return f"{sign}${dollars:,}.{rest:02d}"


def add_tip(cents, percent):
    """Adds a tip, rounding half a cent up."""
    return cents + (cents * percent + 50) // 100
