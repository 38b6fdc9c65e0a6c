"""The real rounds, with a simulated reviewer in place of Label Studio."""
