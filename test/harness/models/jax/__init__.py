"""Exports of JAX functions and StableHLO files, against JAX and against differences."""
