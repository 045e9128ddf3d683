"""Direct, until the work proves large enough to pay for a team."""
