"""The models that users bring, as their adapters present them."""
