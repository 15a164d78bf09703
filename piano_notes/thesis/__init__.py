"""Girbés Mínguez 2021, chapter 4. Making data and training need the ``train`` extra."""
