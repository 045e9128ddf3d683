"""The embedded model, served in process by llama.cpp."""
