"""How a model's predictions come about: SHAP values and interactions."""
