"""Models, scores and predictions, each a cached function of the workspace."""
