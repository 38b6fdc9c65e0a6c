"""One page on the work, for a lead clinician."""
