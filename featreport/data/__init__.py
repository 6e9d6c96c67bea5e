"""The rows, the roles of the columns, the target, the splits, and what may be printed."""
