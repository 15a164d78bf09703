"""``listen`` and `Listener`: the keys while someone plays."""
