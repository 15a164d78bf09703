"""The shipped 88-key model and its training. Needs the ``train`` extra."""
