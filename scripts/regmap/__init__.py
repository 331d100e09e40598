"""Generates every view of the register description."""
