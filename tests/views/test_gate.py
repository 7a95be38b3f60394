"""The statistics of `diff --fail-above`, on seeded noise."""
import random
import re

from harness import Case


class Gate(Case):
    apps = 0

    def load(self, header, sides):
        self.apps += 1
        app = f"app{self.apps}"
        rows = "".join(f"{app},{version},1,{row}\n" for version, side in enumerate(sides) for row in side)
        self.perfkin("import", self.write("runs.csv", f"app,version,ranks,{header}\n{rows}"))
        return "diff", app, "version=0", "version=1", "--fail-above", "5%"

    def failing(self, repeats, slower, wild_sides=(), factors=(), noise=0.02, trials=400):
        """The share of the trials that fail. Each is a region, so that one command judges them all."""
        draw = random.Random(f"{repeats} {slower} {wild_sides} {factors}")
        sides = [[[draw.gauss(mean, noise * mean) for _ in range(trials)] for _ in range(repeats)] for mean in (10, 10 * slower)]
        for side in wild_sides:
            for trial in range(trials):
                draw.choice(sides[side])[trial] *= draw.uniform(*factors)
        command = self.load(",".join(f"r{trial} (s)" for trial in range(trials)),
                            [[",".join(map(str, run)) for run in side] for side in sides])
        said = self.perfkin(*command, "--region", "r*", status=None).stderr
        more = re.search(r"and (\d+) more", said)
        return (("regression above" in said) + (int(more[1]) if more else 0)) / trials

    def judge(self, before, after, status):
        return " ".join(self.perfkin(*self.load("wall_s", (before, after)), status=status).stdout.split())

    def test_five_repeats(self):
        wilds = [((), ())] + [(sides, factors) for sides in ((0,), (1,)) for factors in ((1.05, 1.3), (1.3, 5), (0.2, 0.95))]
        for wild in [*wilds, ((0, 1), (1.5, 3))]:
            with self.subTest(wild):
                self.assertGreaterEqual(self.failing(5, 1.1, *wild), 0.95)
                self.assertLess(self.failing(5, 1, *wild), 0.05)

    def test_wide_noise_alone_does_not_fail(self):
        self.assertLess(self.failing(5, 1, noise=0.15), 0.05)

    def test_fewer_repeats(self):
        for repeats, caught in (1, 0.9), (2, 0.95), (3, 0.95):
            self.assertGreaterEqual(self.failing(repeats, 1.1), caught)
            self.assertLess(self.failing(repeats, 1), 0.07 if repeats == 1 else 0.05)
        for side in 0, 1:
            self.assertGreaterEqual(self.failing(3, 1.1, (side,), (1.5, 3)), 0.9)
            self.assertLess(self.failing(3, 1, (side,), (1.5, 3)), 0.05)

    def test_a_wild_repeat_is_named_and_hides_nothing(self):
        said = self.judge([5, 5.1, 11, 4.9, 5.05], [10, 10.1, 10.2, 10.3, 10.4], status=1)
        self.assertRegex(said, r"beyond the noise.* run 3 seems disturbed")

    def test_one_wild_repeat_of_two(self):
        self.assertIn("add a third", self.judge([10, 21], [20, 20.2], status=1))
        self.assertIn("too noisy to rule out", self.judge([10, 10.1], [10.2, 21], status=0))
        self.judge([10, 21], [10.1, 10.2], status=0)
        self.judge([10, 10.1], [12, 21], status=1)

    def test_noise_does_not_excuse_a_doubled_runtime(self):
        self.assertIn("differ too much to confirm", self.judge([10, 14, 21], [20, 28, 40], status=1))
        self.judge([10, 10.1, 10.2, 25, 26], [20, 20.1, 20.2, 20.3, 20.4], status=1)
        self.assertIn("too noisy to rule out", self.judge([10, 14, 21], [11, 16, 20], status=0))

    def test_one_run_against_repeats(self):
        self.judge([10, 10.1, 9.9, 25, 10.2], [12], status=1)
        self.judge([10, 10.1, 9.9, 25, 10.2], [10.1], status=0)
