"""The reference models, which stand in for a model of the user's and beside it."""
