"""The keyboard model's time grid."""

RATE = 16_000
HOP = 320  # samples between output frames
STEP = 2  # output frames that the network gives at a time
DELAY = 4  # frames that it goes on listening before it gives them
