"""What held-out rows show about the models and the features: as data, without prose."""
