"""The Compare page: every model on the same folds of the training rows."""
