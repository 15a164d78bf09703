"""The shipped rhythm model: scores, a made-up pianist who plays them, the network and its training."""
