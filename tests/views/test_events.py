"""The view of events and their concept groups."""
import csv
import fnmatch
import random

from harness import Case

KNOWN = {
    "PAPI_L2_DCM": "cache/l2", "branch-misses": "branch/mispredicted", "cpu/idq.dsb_uops/u": "pipeline/frontend",
    "RETIRED_SSE_AVX_FLOPS:ANY": "mix/floating-point", "ls_l1_d_tlb_miss.all": "tlb/data",
    "L1D_TLB_REFILL": "tlb/data", "L1D_CACHE_REFILL": "cache/l1d", "STALL_FRONTEND": "pipeline/frontend",
    "PM_MRK_DATA_FROM_LMEM": "memory/dram", "PM_DPTEG_FROM_L2": "tlb/data", "PM_CYC": "cycles/core",
    "dram__bytes_read.sum": "memory/dram", "cuda:::lts__t_sectors.sum:device=0": "cache/l2",
    "smsp__sass_thread_inst_executed_op_dfma_pred_on.sum": "mix/floating-point", "flop_count_dp": "mix/floating-point",
    "rocm:::SQ_WAVES:device=0": "pipeline/occupancy", "TCC_HIT_sum": "cache/l2", "SQ_MISC:SPLIT_LOCK": "memory/requests",
    "PM_UNHEARD_OF": "other", "bicycles": "other",
}


class Events(Case):
    def concepts(self, *arguments):
        return [(row["event"], row["concept"]) for row in self.rows("events", *arguments)]

    def names(self, content):
        return [event for event, _ in self.concepts("--from", self.write("list.txt", content))]

    def test_each_vendor(self):
        self.write("list.txt", "\n".join(KNOWN))
        self.assertEqual(self.concepts("--from", "list.txt"), list(KNOWN.items()))
        self.assertIn("2 (10.0%) fall in other", self.page("events", "--from", "list.txt")["finding"])
        self.assertEqual(self.concepts("--from", "list.txt", "--group", "other"),
                         [("PM_UNHEARD_OF", "other"), ("bicycles", "other")])

    def test_processors_lists_are_covered(self):
        for path in sorted(self.sample("event-names").glob("*.txt")):
            found = self.concepts("--from", path)
            self.assertEqual({event for event, _ in found}, set(path.read_text().split()), path)
            self.assertLessEqual(sum(concept == "other" for _, concept in found), 0.05 * len(found), path)

    def test_runs_in_scope(self):
        self.perfkin("import", self.write("t.csv", "app,PAPI_TOT_CYC,PAPI_L1_DCM,MY_OWN\na,100,5,1\nb,100,7,2\n"))
        self.assertEqual(sorted(self.concepts()),
                         [("MY_OWN", "other"), ("PAPI_L1_DCM", "cache/l1d"), ("PAPI_TOT_CYC", "cycles/core")])

    def test_lists_as_people_save_them(self):
        for content in ("cycles\nL1D:REPLACEMENT\n", "\ufeffEvents of our node\r\n\r\n\"cycles\"\r\nL1D:REPLACEMENT",
                        "cycles,L1D:REPLACEMENT\n", "event\ncycles # all\nL1D:REPLACEMENT lines brought in\n",
                        "n;Event\n1;cycles\n2;L1D:REPLACEMENT\n", "cycles\nL1D:REPLACEMENT\n".encode("utf-16")):
            self.assertEqual(self.names(content), ["cycles", "L1D:REPLACEMENT"], content)
        self.assertIn("PAPI_BR_MSP,branch/mispredicted",
                      self.perfkin("events", "--from", "-", "--format", "csv", input="PAPI_BR_MSP\n").stdout)

    def test_tools_output(self):
        self.assertEqual(self.names("PAPI version : 7.0\n  PAPI Preset Events\n Name Code Avail\n"
                                    "PAPI_L1_DCM  0x80000000  Yes   No   Level 1 misses\nOf 108 possible events\n"),
                         ["PAPI_L1_DCM"])
        self.assertEqual(self.names(" Native Events in Component: perf_event\n| skx::L1D   |\n|            L1D cache |\n"
                                    "|     :REPLACEMENT |\n|     :u=0 |\n-----\n| perf::CYCLES |\n|     :k=0 |\n"),
                         ["skx::L1D:REPLACEMENT", "perf::CYCLES"])
        self.assertEqual(self.names("  cpu-cycles OR cycles   [Hardware event]\n\ncache:\n  l1d.replacement\n"
                                    "       [Lines brought\n        in]\n  rNNN  [Raw hardware event descriptor]\n"
                                    "Metric Groups:\n  IPC\n"), ["cpu-cycles", "l1d.replacement"])

    def test_tables_of_groups(self):
        self.write("list.txt", "A_1\nb.x\nC_1\n")
        for content in ("event\tgroups\nA_1\tOne,Two\nB:X\tTwo\n", "A_1,One\nA_1,Two\nB:X,two\n",
                        "\ufeffOur groups\r\n\r\nGroup;Event\r\n\"One, Two\";a_1\r\nTwo;B:X\r\n;C_1\r\n"):
            self.assertEqual(self.concepts("--from", "list.txt", "--groups", self.write("groups.csv", content)),
                             [("A_1", "One"), ("A_1", "Two"), ("b.x", "Two"), ("C_1", "other")], content)

    def test_the_reports_table(self):
        path = self.sample("ecp-counters/event-groups.tsv")
        rows = csv.DictReader(path.read_text().splitlines(), delimiter="\t")
        self.assertEqual(set(self.concepts("--from", path, "--groups", path)),
                         {(row["event"], group) for row in rows for group in row["groups"].split(",")})

    def test_the_users_first_matching_rule_wins(self):
        chance = random.Random(4)
        patterns = ["".join(chance.choices("QqZzJ*?", k=chance.randint(3, 6))) for _ in range(60)]
        names = sorted({"".join(chance.choices("QZJ", k=chance.randint(1, 6))) for _ in range(300)})
        self.write("config/perfkin/events.rules",
                   "mine PAPI_L1_DCM\n" + "".join(f"g{i} {pattern}\n" for i, pattern in enumerate(patterns)))
        self.env["XDG_CONFIG_HOME"] = str(self.directory / "config")
        expected = [(name, next((f"g{i}" for i, pattern in enumerate(patterns)
                                 if fnmatch.fnmatchcase(name, pattern.upper())), "other")) for name in names]
        self.assertEqual(self.concepts("--from", self.write("list.txt", "\n".join(["PAPI_L1_DCM", *names]))),
                         [("PAPI_L1_DCM", "mine"), *expected])

    def test_bad_input(self):
        self.write("list.txt", "cycles\n")
        self.assertIn("empty: found no event name", self.refused("events", "--from", self.write("empty", "")))
        self.assertIn("absent: no such file", self.refused("events", "--from", "absent"))
        self.assertIn("limit", self.refused("events", "--from", self.write("long", "A" * 2000)))
        for content, cause in (("event,groups\nA,all\n", "line 2"), ("event,groups\nA,x,y\n", "quote"), ("A\n", "header")):
            self.assertIn(cause, self.refused("events", "--from", "list.txt", "--groups", self.write("g.csv", content)))
