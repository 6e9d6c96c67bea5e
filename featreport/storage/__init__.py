"""Saving, loading and comparing reports."""
