"""The one error that players are meant to read."""


class Refusal(Exception):
    """Bad input or an impossible edit. The message names the cause, and nothing has changed.

    `at` is the spot on the map that the message is about, as (longitude, latitude) in 1e-7 degrees.
    """

    def __init__(self, message: str, at: tuple[int, int] | None = None) -> None:
        super().__init__(message)
        self.at = at
