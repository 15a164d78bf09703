"""What both studies need. Imports neither of them."""
