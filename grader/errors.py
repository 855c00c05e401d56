"""The error that a user can act on."""


class UserError(Exception):
    """A mistake or a lack on the user's side. The message names the cause and the next step."""
