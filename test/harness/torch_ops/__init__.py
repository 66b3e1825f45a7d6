"""Tests of the check against OpInfo, and by its means of ops that OpInfo lacks."""
