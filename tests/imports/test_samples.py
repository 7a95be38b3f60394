"""Every real file is claimed by its own importer, or by none."""
import re

from harness import Case

FORMATS = {"carm": "carm", "ert": "ert",
           "caliper": "caliper", "cubex": "cubex", "ecp-counters": "counter-table", "ldms": "ldms", "likwid": "likwid",
           "modelfactors": "modelfactors|pypop", "mpip": "mpip", "otf-cpt": "otf-cpt", "otf2": "otf2", "papi-hl": "papi-hl",
           "perf-stat": "perf-stat", "scorep-score": "scorep-score", "talp": "talp", "tau": "tau"}
FORMATS.update(nvidia="ncu|nsys", rocprof="rocprof")
FORMATS["portability"] = "portability|portability-scores|platform-table"
FORMATS["comm-matrix"] = "comm-matrix|openmpi-monitoring"
# Answers and lists that lie among the samples, and are no measurements.
NO_RUNS = r"reference-dumps/|expected-angles|event-groups|mi200-roofline"


class Samples(Case):
    def test_each_file_goes_to_its_own_importer(self):
        root = self.sample("")
        for folder in sorted(path for path in root.iterdir() if path.is_dir()):
            with self.subTest(folder.name):
                lines = self.perfkin("--store", folder.name, "import", folder, status=None).stderr.splitlines()
                # A slow host also logs its progress.
                outcomes = [line for line in lines if ": note: " not in line and not re.search(r" \d+%$", line)]
                self.assertTrue(outcomes)
                for line in outcomes:
                    if "rocprof/mi200-roofline.csv" in line:
                        self.assertRegex(line, r": imported .*\(rocprof-roofline\)$")
                    elif folder.name in FORMATS and not re.search(NO_RUNS, line):
                        self.assertRegex(line, rf": imported .*\(({FORMATS[folder.name]})(-json)?\)$|already in the store|added to run")
                    else:
                        self.assertNotIn(": imported ", line)
