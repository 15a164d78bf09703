"""``evaluate``: test a model on notes whose instruments are known."""
