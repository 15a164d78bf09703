"""``evaluate``: test a model on recordings whose notes are known."""
