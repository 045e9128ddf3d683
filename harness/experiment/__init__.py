"""Many runs in pairs: their settings, their plan, their folder and their runner."""
