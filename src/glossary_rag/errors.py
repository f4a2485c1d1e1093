"""Failures that a user can act on. Each message is one line that names the cause and the fix."""


class GlossaryError(Exception):
    """Something outside the user's input went wrong. Commands exit with status 1."""


class InputError(GlossaryError):
    """A question, file, flag or setting can't be used. Commands exit with status 2."""


class ModelError(GlossaryError):
    """A model can't be fetched, loaded or reached."""


class BusyError(GlossaryError):
    """Too many questions are waiting. Asking again shortly will work."""
