"""Play as a table with a row for each step: writing a trace, and reading a log back."""
