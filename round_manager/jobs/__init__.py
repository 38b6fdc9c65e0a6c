"""Rounds on RQ workers."""
