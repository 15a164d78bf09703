"""Owers 2016: 14 instruments from single frames of a constant-Q transform."""
