"""Layers, the training loop, exports and figures. Needs the ``train`` extra."""
