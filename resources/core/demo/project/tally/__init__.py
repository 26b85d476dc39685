"""Splits bills to the cent."""
