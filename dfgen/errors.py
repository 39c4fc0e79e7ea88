"""The one exception that users are meant to see."""


class InputError(ValueError):
    """Something the user can put right. The command line prints the message alone and exits with status 2.

    The message names the place and the cause: ``pairs.csv, line 7: 3 cells, but the header has 2``.
    """
