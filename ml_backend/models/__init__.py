"""The model interface, and the folders that models are stored in."""
