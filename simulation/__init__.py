"""The scripted model, which plays every role on the smoke tasks."""
