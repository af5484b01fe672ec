"""Earlier questions whose outcomes were known at some instant."""


class Precedents:
    pass
