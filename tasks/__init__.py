"""The suites. Each gives samples, a sandbox and a checker."""
