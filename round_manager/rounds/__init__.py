"""The round logic, which every interface shares."""
