"""From a runs table to statistics, tables, figures and the report."""
