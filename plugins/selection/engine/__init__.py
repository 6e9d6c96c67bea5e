"""The numerics of selection. Nothing here knows a Study.

To read it from the top down:

- `search` takes greedy steps, and `model` finds the best move at each step.
- `problem` prepares a `frame` (a `design`, a target and its family) for searching.
- `families`, `logistic` and `log_link` hold one class for each family of models.
- `subspace` tracks which columns add rank. That is all that `least_squares` needs.
- `glm` fits the other families by `newton` on a `likelihood`. `forecasts` and `bounds` spare it most fits.
- `design_effects` and `dispersion` allow for weights, groups and overdispersion.
- `final`, `intervals` and `separation` describe the model at which a search ends.

A *feature* is known by its number, and owns one or more *columns* of the design. A *move* adds or drops one feature.
A model has one *equation*, or one for each class but the first. A *loss* is −2 ln L, or what stands in for it.
A *score* is a derivative of the log-likelihood, as in a score test, and never a metric of a model's quality.
A *floor* is a proven lower bound on the loss after a move, and a *ceiling* the loss above which that move cannot win.
A *forecast* is a quadratic approximation to a move's effect. A *pilot* is a model fitted once to calibrate a criterion.
Arrays over the table's rows have the rows on their last axis, so a design matrix is columns × rows.
"""
