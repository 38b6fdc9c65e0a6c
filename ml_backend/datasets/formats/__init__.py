"""Readers of other tools' label files, one for each format."""
