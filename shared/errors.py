"""The errors that a user can put right."""


class InputError(ValueError):
    """A file, array, folder or option cannot be used. The message names it and the cause, in one line."""
