"""Diabetic foot ulcers: the default detector, and how findings are scored."""
