"""A take against its score: which notes were wrong, and in which bar."""
