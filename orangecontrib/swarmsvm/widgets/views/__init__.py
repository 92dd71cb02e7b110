"""Plots and editors that belong to one widget each."""
