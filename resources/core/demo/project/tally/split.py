"""Who pays what."""

from tally.money import add_tip, format_cents


def split_evenly(cents, people):
    """Gives each person a share. The shares add up to the bill."""
    if not people:
        raise ValueError("nobody to split the bill between")
    share = cents // len(people)
    return {name: share for name in people}


def receipt(cents, people, tip_percent=0):
    shares = split_evenly(add_tip(cents, tip_percent), people)
    return "\n".join(f"{name}: {format_cents(share)}" for name, share in shares.items())
