"""Work that a round hands to RQ workers, on this machine or others."""
