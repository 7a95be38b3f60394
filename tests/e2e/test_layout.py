"""Which part of the source may include which, and how large a folder may grow."""
import re
import subprocess
import unittest
from collections import Counter

from harness import ROOT, registered

TOP = ("base", "store", "analysis", "collectors", "views", "tui")
FOLDER_LIMIT = 32
# What the files of a folder may include besides each other. The longest prefix that fits a file is its rule.
MAY_INCLUDE = {
    "base/": [],
    "store/": ["base/"],
    "analysis/maths/": ["base/"],
    "analysis/replay/": ["base/", "store/"],
    "analysis/studies/": ["base/", "store/", "analysis/"],
    "collectors/": ["base/", "store/", "analysis/replay/"],
    "collectors/import/": ["base/", "store/", "analysis/replay/"],
    "collectors/spool/": ["analysis/replay/log_format.h", "base/mix.h"],
    "collectors/probe/": ["collectors/spool/", "analysis/replay/log_format.h", "base/mix.h"],
    "collectors/plugins/": ["collectors/probe/", "collectors/spool/"],
    "views/": ["base/", "store/", "analysis/"],
    "views/widgets/": ["base/", "views/page.h", "views/route.h", "views/view.h"],
    "tui/": ["base/", "store/", "analysis/", "collectors/", "views/"],
}
# Headers that only some folders may include.
PRIVATE = {
    r"collectors/probe/": ("collectors/probe/", "collectors/plugins/"),
    r"sqlite3\.h|store/db/(sql|schema|formats|\w*private)\.h": ("store/db/",),
    r"n?curses\w*(/\w+)?\.h": ("tui/screen/",),
    r"base/options\.h": ("base/", "collectors/", "views/", "tui/"),
}


def sources():
    return [path.relative_to(ROOT).as_posix() for top in TOP for path in sorted((ROOT / top).rglob("*")) if path.is_file()]


def includes():
    """Pairs of a file and a header that it includes."""
    return [(name, header) for name in sources() if name.endswith((".c", ".h", ".def", ".inc"))
            for header in re.findall(r'^\s*#\s*include ["<](.*)[">]', (ROOT / name).read_text(), re.MULTILINE)]


def is_allowed(name, header):
    own = max((prefix for prefix in MAY_INCLUDE if name.startswith(prefix)), key=len)
    if any(re.match(pattern, header) and not name.startswith(users) for pattern, users in PRIVATE.items()):
        return False
    return header.partition("/")[0] not in TOP or header.startswith((own, *MAY_INCLUDE[own]))


class Layout(unittest.TestCase):
    maxDiff = None

    def test_dependencies_point_one_way(self):
        self.assertEqual("\n".join(f"{name} includes {header}" for name, header in includes() if not is_allowed(name, header)), "")

    def test_the_rule_tells_a_wrong_direction(self):
        self.assertIn(("views/view.c", "views/view.h"), includes())
        for name, header in (("store/run.c", "views/page.h"), ("collectors/probe/log.c", "base/text.h"), ("views/view.c", "sqlite3.h"),
                             ("analysis/studies/analysis.c", "base/options.h"), ("tui/main.c", "collectors/probe/probe.h")):
            self.assertFalse(is_allowed(name, header), name)

    def test_every_header_is_named_from_the_top(self):
        local = re.compile(r'#\s*include "(.*)"')
        for name in (name for name in sources() if name.endswith((".c", ".h"))):
            self.assertEqual([header for header in local.findall((ROOT / name).read_text()) if not (ROOT / header).exists()], [], name)

    def test_no_study_depends_on_itself_through_another(self):
        uses = {}
        for name, header in includes():
            user, used = (path.rpartition("/")[0] for path in (name, header))
            if user != used and name.startswith("analysis/studies/") and header.startswith("analysis/studies/"):
                uses.setdefault(user, set()).add(used)
        while leaves := [user for user, used in uses.items() if not used & uses.keys()]:
            uses = {user: used for user, used in uses.items() if user not in leaves}
        self.assertEqual(uses, {})

    def test_no_folder_is_crowded(self):
        sizes = Counter(name.rpartition("/")[0] for name in sources())
        self.assertEqual({folder: size for folder, size in sizes.items() if size > FOLDER_LIMIT}, {})

    def test_each_view_is_in_the_folder_of_its_group(self):
        homes = {view: name.split("/")[1] for name in sources() if name.endswith(".c")
                 for view in re.findall(r"^const View (\w+)_view =", (ROOT / name).read_text(), re.MULTILINE)}
        groups = re.split(r"GROUP\((\w+)\)", (ROOT / "views/registry.def").read_text())[1:]
        self.assertEqual(homes, {view: group.lower() for group, text in zip(groups[::2], groups[1::2]) for view in re.findall(r"VIEW\((\w+)", text)})
        self.assertEqual(sorted(homes), sorted(registered("views", "VIEW")))

    def test_the_examples_of_the_architecture_page_compile(self):
        examples = re.findall(r"```c\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)
        self.assertEqual(len(examples), 3)
        subprocess.run(["cc", "-std=c11", "-D_GNU_SOURCE", f"-I{ROOT}", "-Werror", "-fsyntax-only", "-xc", "-"], input="".join(examples), text=True, check=True)

    def test_a_type_name_means_one_thing(self):
        definition = re.compile(r"^(?:typedef .*[ }]|} |struct )([A-Z]\w+)(?:;| {)", re.MULTILINE)
        # A plugin has its own definition of a backend's opaque type.
        texts = [(ROOT / path).read_text() for path in sources() if path.endswith((".c", ".h")) and "/plugins/" not in path]
        names = Counter(name for text in texts for name in set(definition.findall(re.sub(r"typedef struct (\w+) \1;", "", text))))
        self.assertEqual([name for name, count in names.items() if count > 1], [])
