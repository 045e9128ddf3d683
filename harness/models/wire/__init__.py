"""What passes over HTTP between a provider and the SDK that Inspect calls it with."""
