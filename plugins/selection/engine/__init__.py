"""The numerics of selection. Nothing here knows a Study or writes a sentence."""
