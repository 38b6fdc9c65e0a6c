"""Errors that are shown to the user as one line, with no traceback."""


class UserError(Exception):
    """Something that the user can fix. The message names the cause and the fix."""


class UnreadablePhoto(UserError):
    """One file cannot be used. Commands name it and go on with the rest."""
