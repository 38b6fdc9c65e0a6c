"""What measurements add up to: each wound's course, its closure, and the means of groups."""
