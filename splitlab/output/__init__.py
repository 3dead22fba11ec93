"""Results as words, colours, drawings, spreadsheets and the report."""
