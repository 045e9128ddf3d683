"""The report: its sentences, tables and pages."""
