"""The arms. Each is a policy over harness sessions."""
