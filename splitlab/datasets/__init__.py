"""From a table as read to the rows that models learn from: preparation, roles and the split."""
