"""Counted work, which unlike time runs out at the same point on every machine."""


class OutOfWork(Exception):
    """The work is used up. It is an exception so that it ends a search from any depth."""


class WorkLimit:
    def __init__(self, units: int) -> None:
        self.left = units

    def spend(self, units: int) -> None:
        self.left -= units
        if self.left < 0:
            raise OutOfWork
