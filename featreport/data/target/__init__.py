"""The kinds of target. `base.py` holds what the rest of the code asks of each, and a new kind is one new subclass."""

from .amounts import Amount, Tweedie
from .base import OWN_LOSS, TINY, Array, Output, Target
from .classes import Classes, spell

__all__ = ["OWN_LOSS", "TINY", "Amount", "Array", "Classes", "Output", "Target", "Tweedie", "spell"]
