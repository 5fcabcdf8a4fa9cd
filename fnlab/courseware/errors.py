"""The base class of errors that the user can correct."""


class UserError(ValueError):
    """Invalid input or configuration. The message names the cause and the remedy.

    The command line prints the message alone. Any other exception is a bug, and shows a traceback.
    """
