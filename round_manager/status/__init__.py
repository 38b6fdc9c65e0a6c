"""Where the work stands, and what to do next."""
