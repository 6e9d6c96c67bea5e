"""Rows that are not independent: repeated, shared with the test rows, ordered in time, or made up."""
