"""The errors that a user can put right."""


class InputError(ValueError):
    """A file, array, folder or option cannot be used. The message names it and the cause, in one line."""

    @classmethod
    def from_os(cls, error: OSError) -> InputError:
        return cls(f"{error.filename}: {error.strerror}" if error.filename else str(error))


class IncompleteError(InputError):
    """A recording is cut off or has a hole. What there is of it has been read."""
