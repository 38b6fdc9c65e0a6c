"""Labeling configs, and the one place that knows Label Studio's result format."""
