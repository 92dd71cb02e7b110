"""Gram matrices: computed, cached or stored, and repaired where the kernel is indefinite."""
