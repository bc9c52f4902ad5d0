"""A source and a replica, for tests that go through `rowcast apply` more than once or look at its output."""

from cases import contents, run


class Pair:
    def __init__(self, source, replica, rowcast):
        self.source, self.replica, self.rowcast = source, replica, rowcast

    def setup(self, *statements, replica=()):
        run(self.source, statements)
        run(self.replica, [*statements, *replica])

    def log(self, *statements):
        run(self.source, statements, logged=True)
        return self.source.rotate()

    def apply(self, *arguments, code=0, url=None, **options):
        return self.rowcast("apply", "--replica", url or self.replica.url, *arguments, code=code, **options)

    def follow(self, *arguments, url=None):
        return self.rowcast.start("apply", "--replica", url or self.replica.url, "--source", self.source.url,
                                  "--follow", *arguments)

    def rows(self, query):
        return self.replica.sql("USE app", query)

    def is_equal(self):
        return contents(self.source) == contents(self.replica)
