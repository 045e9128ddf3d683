"""The control that most products are: one agent that may delegate to fresh ones."""
