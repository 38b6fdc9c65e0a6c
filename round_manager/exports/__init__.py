"""Writing the finished data set."""
