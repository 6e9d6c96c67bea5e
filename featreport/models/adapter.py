"""What featreport asks about one library's models."""


class Adapter:
    """How to recognise a library's model and its file, name its inputs, predict, and look inside it."""
