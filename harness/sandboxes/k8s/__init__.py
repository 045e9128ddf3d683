"""The Kubernetes sandbox."""
