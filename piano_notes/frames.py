"""The keyboard model's time grid and its scale of loudness, which training and recognition share."""

import math

RATE = 16_000
HOP = 320  # samples between output frames
STEP = 2  # output frames that the network gives at a time
DELAY = 4  # frames that it goes on listening before it gives them

# The front end gives log(power / level) / LOG_DIVISOR + AT_LEVEL.
LOG_DIVISOR = 4
AT_LEVEL = 2
DECIBELS_PER_UNIT = LOG_DIVISOR * 10 / math.log(10)
