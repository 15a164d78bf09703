"""The recordings to train on, and what is made of them. Needs the ``train`` extra."""
