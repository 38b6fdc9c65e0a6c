"""Folders of photos with the labels that they already have."""
