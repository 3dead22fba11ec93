"""Cut points that divide a numeric column into the purest bins."""

from engine.cuts.effort import estimated_seconds
from engine.cuts.optimal import MAX_CUTS, Cuts, SortedColumn, best_cuts

__all__ = ["MAX_CUTS", "Cuts", "SortedColumn", "best_cuts", "estimated_seconds"]
