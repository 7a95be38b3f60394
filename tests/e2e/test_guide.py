"""Types the commands of docs/guide.md into one shell, as a reader would.

With PERFKIN_GUIDE=refresh in the environment, it also replaces the guide's screens by what the commands print. A screen
that ends with a line `…` keeps its length.

A screen must be what its command prints, to the letter, unless it is one of MEASURED.
"""
import os
import re
import subprocess
from contextlib import nullcontext

from harness import BUILD, ROOT, Case, view_names

GUIDE = ROOT / "docs" / "guide.md"
STEP = re.compile(r"^\$ (.*(?:\n> .*)*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
SEPARATOR = "\f"
ELLIPSIS = "…\n"

# What any measurement may give otherwise: a time, a fraction, a bar, the date, or the name of the host.
NUMBER = r"[\d.]+\s+(?:s|ms|us)\b|[-+]?\d+\.\d+|■+|\d+-\d+-\d+ \d+:\d+|\bvm\b"
ANY_NUMBER = r"\S+?(?: (?:s|ms|us|\d+:\d+))?"
VERDICTS = r"^(?:Up to|\w+ takes|Threads were off) (?s:.*?)(?=^Not checked|\Z)"
# The views of measured runs, each with what else in its screen follows from the numbers: a rank, a verdict, a plot.
MEASURED = {
    "angles": r"(?<= ) +\d+[-+*#]?(?=\s)|\d+(?=%)",
    "pair": r"(?<=most in )\w+|\d+(?=%)|SIM_\w+…",
    "pop": r"(?<=; )[\w\s]+\sloses\smost|by the data|assumed|\*(?=  )",
    "losses": r"(?<=largest loss)\sis [\w\s]+|={2,}[LST]*",
    "waits": r"(?<=[Rr]ank )\d|MPI_\w+\.|(?<=s) +\d+(?= )",
    "findings": VERDICTS,
    "report": VERDICTS,
    "regions": r"^\w+(?= leads)|\d+(?= regions)|^\S.*\S {20,}\d+\..*",  # a function without visits may get no sample
    "diff": r"\b(?:fell|rose)\b|(?<=s), (?:beyond|within|which)(?s:.*?)\n\n|\b(?:better|worse|noise)\??$|^(?:phase|region|paradigm|pop) .*",
    "roofline": r"^.*[│└].*(?:\n [ \d.]+$)?|\b(?:compute|memory)\b",
    "domain": r"^[ \d.]*[ .:=+%#-]{20,}$|^! Ranks share cores(?s:.*)",
}
SIMULATED = ("angles", "pair")


def missing_lines(screen, printed, varying):
    """The lines of a measured screen that were not printed. Lines may break elsewhere, and more may come."""
    pieces = re.sub(varying, "\n", screen.removesuffix(ELLIPSIS), flags=re.MULTILINE)
    lines = [" ".join(line.split()) for line in re.sub(NUMBER, "\0", pieces).splitlines()]
    text = " ".join(printed.split())
    return [line.replace("\0", "#") for line in lines if not re.search(ANY_NUMBER.join(map(re.escape, line.split("\0"))), text)]


def shortened(printed, screen):
    lines = [line + "\n" for line in printed.splitlines() if not line.startswith("$ ")]
    if screen.endswith(ELLIPSIS):
        return "".join(lines[:screen.count("\n") - 1]) + ELLIPSIS
    return "".join(lines).rstrip("\n") + "\n" if lines else ""


class Guide(Case):
    needs_quiet = True

    def assert_screen(self, command, screen, printed):
        view = command.split()[1]
        if view not in MEASURED or not command.startswith("perfkin") or "--output" in command:
            self.assertEqual(shortened(printed, screen), screen)
            return
        missing = missing_lines(screen, printed, MEASURED[view])
        with nullcontext() if view in SIMULATED else self.timing():
            self.assertEqual(missing, [], f"{command}\n{printed}")

    def test_its_commands_work_and_print_such_screens(self):
        examples = BUILD / "lib/perfkin/examples"
        self.need("mpirun", "valgrind", examples / "stencil", examples / "flame")
        if "Open" not in subprocess.getoutput("mpirun --version"):
            self.skipTest("the guide is written for Open MPI")
        (self.directory / ".local").mkdir()
        (self.directory / ".local/lib").symlink_to(BUILD / "lib")
        guide = GUIDE.read_text(encoding="utf-8")
        steps = STEP.findall(guide)
        self.assertGreater(len(steps), 25)
        # A terminal of 80 columns.
        views = "|".join(set(view_names()) - {"machine"})
        script = f'perfkin() {{ case $1 in {views}) set -- "$@" --width 80;; esac; "{BUILD}/perfkin" "$@"; }}\n'
        script += "".join(command.replace("\n> ", "\n") + f"\nprintf '{SEPARATOR}'\n" for command, _ in steps)
        script = script.replace("tour && cd tour", "tour; cd tour")  # or -e would miss a failure
        result = subprocess.run(["bash", "-ec", script], cwd=self.directory, env=self.env, stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", timeout=600)
        outputs = result.stdout.replace(str(self.directory), "~").split(SEPARATOR)
        self.assertEqual(result.returncode, 0, f"{steps[min(len(outputs), len(steps)) - 1][0]}\n{outputs[-1]}")
        if os.environ.get("PERFKIN_GUIDE") == "refresh":
            fresh = iter(outputs)
            GUIDE.write_text(STEP.sub(lambda step: f"$ {step[1]}\n{shortened(next(fresh), step[2])}", guide), "utf-8")
            return
        for (command, screen), printed in zip(steps, outputs):
            with self.subTest(command):
                self.assert_screen(command, screen, printed)
        self.assertIn("## waits", (self.directory / "tour/ticket.md").read_text(encoding="utf-8"))

    def test_its_links_lead_somewhere(self):
        guide = GUIDE.read_text(encoding="utf-8")
        for target in re.findall(r"\]\(([^)]+)\)", guide):
            name, _, anchor = target.partition("#")
            page = GUIDE.parent / (name or GUIDE.name)
            self.assertTrue(page.exists(), target)
            if anchor:
                titles = re.findall(r"(?m)^## (.*)", page.read_text(encoding="utf-8"))
                self.assertIn(anchor, [title.lower().rstrip("?").replace(" ", "-") for title in titles])
