"""The shipped instrument model and its training. Needs the ``train`` extra."""
