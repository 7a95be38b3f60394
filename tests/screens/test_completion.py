"""Tab in real shells."""
import shlex
import shutil
from pathlib import Path

from harness import FIXTURES, PERFKIN, ROOT, SANITIZED, Case, view_names, wait_until
from screens.explorer import TmuxCase

BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
# What is typed, and the line after Tab.
LINES = [
    ("perfkin rec", "perfkin record"),
    ("perfkin dendro", "perfkin dendrogram"),
    ("perfkin --store store dendro", "perfkin --store store dendrogram"),
    ("perfkin help swe", "perfkin help sweep"),
    ("perfkin tui dendro", "perfkin tui dendrogram"),
    ("perfkin tui runs --key", "perfkin tui runs --keys"),
    ("perfkin record --backg", "perfkin record --background"),
    ("perfkin runs --format mark", "perfkin runs --format markdown"),
    ("perfkin runs --format=mark", "perfkin runs --format=markdown"),
    ("perfkin runs --width=80 --format c", "perfkin runs --width=80 --format csv"),
    ("perfkin import --as cub", "perfkin import --as cubex"),
    ("perfkin import pro", r"perfkin import profile\ one.cubex"),
    (r"perfkin import profile\ o", r"perfkin import profile\ one.cubex"),
    ("perfkin runs --store pl", "perfkin runs --store place/"),
    ("perfkin runs --store=pl", "perfkin runs --store=place/"),
    ("perfkin pop oce", r"perfkin pop ocean:\ \$v2"),
    ("perfkin pop ocean:", r"perfkin pop ocean:\ \$v2"),
    ("perfkin record --set a=b -- perfk", "perfkin record --set a=b -- perfkin"),
    ("perfkin record -- ./sol", "perfkin record -- ./solver"),
    ("perfkin record -- ./solver --format pro", r"perfkin record -- ./solver --format profile\ one.cubex"),
]


class Shells(TmuxCase):
    def setUp(self):
        super().setUp()
        if SANITIZED:
            self.skipTest("under the sanitizers, the shells' scripts are the same")
        self.perfkin("import", "--app", "ocean: $v2", FIXTURES / "import/talp/mpi.csv")
        self.write("profile one.cubex", "")
        self.write("plain", "")
        self.write("place/file", "")
        self.write("solver", "").chmod(0o755)

    def check_lines(self, shell, setup):
        self.start(f"PATH={shlex.quote(str(PERFKIN.parent))}:$PATH exec {shell}", width=200)
        self.type_line(f"{setup}; PS1='ready''> '")
        self.see("ready>")
        for typed, expected in LINES:
            self.press("C-u", "C-l", typed, "Tab")
            wait_until(lambda: self.capture().splitlines()[0].rstrip() == f"ready> {expected}",
                       lambda: f"{expected!r} from {typed!r} on\n{self.capture()}", 15)

    def test_bash_alone(self):
        self.check_lines("bash --norc --noprofile", f"source {shlex.quote(str(ROOT / 'packaging/perfkin.bash'))}")

    def test_bash_completion_loads_it_from_under_a_prefix(self):
        if not BASH_COMPLETION.exists():
            self.skipTest("bash-completion is not installed")
        shutil.copy(ROOT / "packaging/perfkin.bash", self.write(".local/share/bash-completion/completions/perfkin", ""))
        self.check_lines("bash --norc --noprofile", f"source {BASH_COMPLETION}")

    def test_zsh(self):
        self.need("zsh")
        shutil.copy(ROOT / "packaging/perfkin.zsh", self.write("functions/_perfkin", ""))
        self.check_lines("zsh -f", "bindkey -e; fpath=(~/functions $fpath); autoload -U compinit; compinit -u -D")


class Answers(Case):
    def offers(self, *words):
        kind, *lines = self.text("complete", "--", *words).splitlines()
        self.assertEqual(kind, "words")
        return [line.split("\t")[0] for line in lines]

    def test_it_offers_what_the_help_lists(self):
        names = self.offers("")
        self.assertEqual(len(names), len(set(names)))
        self.assertLess(set(view_names()), set(names))
        self.assertNotIn("complete", names)
        for name in ("record", "import", "angles"):
            options = self.text("help", name).partition("\nOptions:\n")[2]
            listed = {line.split()[0] for line in options.splitlines() if line.startswith("  --")}
            self.assertEqual(set(self.offers(name, "--")) - {"--"}, listed)

    def test_odd_lines_offer_nothing_and_make_no_store(self):
        for words in (["pop", ""], ["nothing", ""], ["tui", "nothing", ""], ["runs", "--width", ""], ["runs", "--no=", ""], ["--=x"]):
            self.assertEqual(self.offers(*words), [], words)
        self.assertFalse(self.store.exists())
        self.assertIn("words up to the cursor", self.refused("complete", status=2))
