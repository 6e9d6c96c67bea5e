"""The user's model and the reference models, behind one interface."""
