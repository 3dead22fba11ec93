"""Decision trees: one representation, one grower, one pruner and one predictor for ID3 and C4.5."""
