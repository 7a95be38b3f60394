"""The rules that all importers share: impossible values, nested times, unknown names, ambiguous numbers, experiments."""
import json
import math
import shutil
import sqlite3
from contextlib import closing

import cubex_builder as build
from cubex_builder import Call, Metric
from harness import FIXTURES, Case

OWN = FIXTURES / "import"
WRAPPED = str(2**64 - 5)


def changed(name, old, new):
    text = (OWN / name).read_text()
    assert old in text, old
    return text.replace(old, new, 1)


def likwid(events, metrics):
    lines = [f"TABLE,Group 1 Raw,MEM_DP,{len(events)}", "Event,Counter,HWThread 0", *events,
             f"TABLE,Group 1 Metric,MEM_DP,{len(metrics) + 1}", "Metric,HWThread 0", "Runtime (RDTSC) [s],2", *metrics]
    return "\n".join(lines) + "\n"


def tau(metric, *rows):
    timers = "".join(f'"{name}" 1 0 {value} {value} 0 GROUP="TAU_DEFAULT"\n' for name, value in rows)
    return f"{len(rows)} templated_functions_MULTI_{metric}\n# Name Calls Subrs Excl Incl ProfileCalls #\n{timers}0 aggregates\n"


def ncu(*rows):
    return '"ID","Kernel Name","Metric Name","Metric Unit","Metric Value"\n' + "".join(
        '"0","k",' + ",".join(f'"{cell}"' for cell in row) + "\n" for row in rows)


def rocprof(**counts):
    return (f"Dispatch_ID,Kernel_Name,{','.join(counts)},Start_Timestamp,End_Timestamp\n"
            f"0,k,{','.join(map(str, counts.values()))},1000,1001000\n")


class DoubtCase(Case):
    def load(self, content, name="input"):
        """Into an empty store; returns what the import said."""
        shutil.rmtree(self.store, ignore_errors=True)
        return self.perfkin("import", self.write(name, content) if isinstance(content, (str, bytes)) else content).stderr

    def query(self, text):
        with closing(sqlite3.connect(self.store / "store.db")) as database:
            return database.execute(text).fetchall()

    def figures(self, region="all"):
        return dict(self.query(f"SELECT name, value FROM figure WHERE region = '{region}'"))

    def counts(self, run=1):
        return {row["name"]: float(row["value"]) if row["value"] else None
                for row in self.rows("summary", run) if row["section"] == "counter"}

    def totals(self, metric="time"):
        rows = self.query("SELECT region.name, total FROM summary s JOIN metric m ON m.id = s.metric JOIN node n ON n.id = s.node"
                          f" JOIN region ON region.id = n.region WHERE m.name = '{metric}' AND total IS NOT NULL")
        return {name: round(total, 9) for name, total in rows}

    def factors(self):
        return {row["metric"]: round(float(row["value"]), 3) for row in self.rows("pop") if row["value"]}

    def scale(self):
        return self.query("SELECT ranks, round(wall_s, 9) FROM run ORDER BY id")


class Impossible(DoubtCase):
    def test_likwid_counts_and_what_follows_from_them(self):
        for count, bandwidth, reason in (("1.844674e+19", "5.9e14", "wrapped"), ("nan", "nan", "no number"), ("-7", "-1", "negative")):
            with self.subTest(count):
                said = self.load(likwid(["INSTR_RETIRED_ANY,FIXC0,800", "CAS_COUNT_RD,MBOX0C0,50", f"CAS_COUNT_RD,MBOX1C0,{count}"],
                                        ["DP [MFLOP/s],300", f"Memory bandwidth [MBytes/s],{bandwidth}"]))
                self.assertRegex(said, f"{reason}.*: CAS_COUNT_RD")
                self.assertEqual(self.counts(), {"INSTR_RETIRED_ANY": 800, "CAS_COUNT_RD": None})
                figures = self.figures()
                self.assertEqual(figures["work.flops.fp64"], 6e8)
                self.assertFalse({"work.bytes.dram", "likwid.memory_bandwidth_mbytes_s"} & figures.keys())

    def test_a_count_is_checked_before_it_is_added(self):
        self.need_built_with("jansson")
        regions = {str(i): {"name": "f", "parent_region_id": "-1", "real_time_nsec": "1000000000", "GOOD": "4", "BAD": bad}
                   for i, bad in enumerate(("900", "-3"))}
        files = {"papi": json.dumps({"papi_version": "7.1", "cpu_info": "", "threads": {"0": {"regions": regions}}}),
                 "perf": f"1.000000000,4,,GOOD,9,100.00,,\n1.000000000,{WRAPPED},,BAD,9,100.00,,\n"
                         "2.000000000,4,,GOOD,9,100.00,,\n2.000000000,1,,BAD,9,100.00,,\n",
                 "table": "app,rank,event,value\na,0,GOOD,8\na,1,GOOD,8\na,0,BAD,900\na,1,BAD,-3\n"}
        for name, content in files.items():
            with self.subTest(name):
                self.assertRegex(self.load(content), "Unknown where .*: BAD")
                self.assertEqual(self.counts(), {"GOOD": 8, "BAD": None})

    def test_talp_keeps_its_efficiencies(self):
        self.assertRegex(self.load(changed("talp/output-file.txt", "Cycles:                                    0", "Cycles: -4000")),
                         "negative value: cycles")
        self.assertEqual((self.factors()["parallel"], "pop.cycles" in self.figures()), (0.5, False))
        self.assertIn("what is possible: pop.useful_avg", self.load(changed("talp/output-file.txt", " 20000000000", " 900000000000")))
        self.assertEqual(self.factors()["parallel"], 0.5)
        self.assertIn("what is possible: reported.", self.load(changed("talp/dlb-3.4.txt", "0.80", "4071.00")))
        self.assertEqual((self.factors()["parallel"], "communication" in self.factors()), (0.72, False))

    def test_tau_takes_its_own_clock(self):
        self.write("run/MULTI__P_WALL_CLOCK_TIME/profile.0.0.0", tau("P_WALL_CLOCK_TIME", ("main", 2**32 + 1000000)))
        self.write("run/MULTI__TIME/profile.0.0.0", tau("TIME", ("main", 1000000)))
        self.assertIn("P_WALL_CLOCK_TIME, a second clock", self.load(self.directory / "run"))
        self.assertEqual((self.scale(), self.totals()), ([(1, 1)], {"main": 1}))

    def test_a_bad_time_leaves_the_other_regions(self):
        trace = "Kernel_Name,Agent_Id,Start_Timestamp,End_Timestamp\ngood,1,5,2000000005\nbad,1,7,9\nbad,1,99,0\n"
        files = {"tau": tau("TIME", ("good", 2e6), ("bad", -5e6)), "tau, nan": tau("TIME", ("good", 2e6), ("bad", "-nan")),
                 "table": "app,region,time\na,good,2\na,bad,-5\n", "table, inf": "app,region,time\na,good,2\na,bad,inf\n",
                 "rocprof": trace, "rocprof stats": f"Name,Calls,TotalDurationNs\ngood,1,2000000000\nbad,1,{WRAPPED}\n",
                 "nsys": "Time (%),Total Time (ns),Instances,Avg (ns),Name\n50,2000000000,1,1,good\n50,-4,1,1,bad\n",
                 **{f"cubex, {bad}": build.cubex([Call("good", time=[2]), Call("bad", time=[bad])], [build.TIME], ranks=1)
                    for bad in (-5, math.inf, math.nan)}}
        for name, content in files.items():
            with self.subTest(name):
                self.assertIn("Unknown where", self.load(content))
                self.assertEqual(self.totals(), {"good": 2})
                self.assertEqual({row["share"] for row in self.rows("regions")}, {""})

    def test_sums_over_an_unknown_time_are_unknown(self):
        self.load("app,region,rank,time\na,f,0,4\na,f,1,-1\na,g,0,1\na,g,1,1\na,MPI_Send,0,1\na,MPI_Send,1,2\n")
        self.assertEqual({row["region"]: (row["time_s"], row["share"]) for row in self.rows("regions")},
                         {"f": ("", ""), "g": ("2", ""), "MPI_Send": ("3", "")})
        self.assertEqual([row["value"] for row in self.rows("ranks", "--metric", "time")], ["6", ""])

    def test_an_impossible_scale_or_count_leaves_the_rest(self):
        self.assertIn("negative value: ranks (line 2)", self.load("app,ranks,wall_s\na,-1,5\nb,2,3\n"))
        self.assertEqual(self.scale(), [(None, 5), (2, 3)])
        for count, reason in (("-5", "negative value"), ("nan", "no number")):
            said = self.load(f" Performance counter stats for 'a':\n\n {count} cycles\n 7 branches\n\n 1.0 seconds time elapsed\n")
            self.assertIn(f"{reason}: cycles", said)
            self.assertEqual(self.counts(), {"cycles": None, "branches": 7})

    def test_other_tables_are_kept(self):
        for content, named in (("app,ranks,wall_s\na,2,-1\nb,2,3\n", r"wall_s \(line 2\)"),
                               ("src,dst,bytes\n0,1,8\n1,0,-8\n", r"bytes \(line 3\)"),
                               ("step,bytes\n1,100\n2,-1\n", r"bytes \(line 3\)"),
                               ("from,to,measured_bytes\na,b,-1\nb,a,7\n", r"measured_bytes \(line 2\)"),
                               ("ceiling,value\nfp64,-1\ndram,90\n", "fp64"),
                               ("kernel,intensity,rate (GFLOP/s)\nf,1,-2\ng,1,2\n", r"rate \(GFLOP/s\) \(line 2\)"),
                               ("kernel,platform,efficiency\nf,a,-1\nf,b,0.5\n", r"efficiency \(line 2\)"),
                               (ncu(("Duration", "usecond", "2.00"), ("dram__bytes.sum", "byte", "-1")), "dram__bytes.sum")):
            with self.subTest(content):
                self.assertRegex(self.load(content), f"negative value: {named}")

    def test_an_interval_without_a_turn_makes_a_partial_total(self):
        lines = "1.000000000,4,,EV,9,100.00,,\n2.000000000,<not counted>,,EV,0,{},,\n"
        self.assertRegex(self.load(lines.format("0.00")), "no number: EV.*partial")
        self.assertNotIn("Unknown", self.load(lines.format("100.00")))  # the program slept

    def test_a_matrix_with_gaps(self):
        self.assertNotIn("note", self.load("NaN,100,0\n100,NaN,100\n0,100,nan\n", "a-size.csv"))
        self.assertEqual(sum(float(row["bytes"]) for row in self.rows("comm")), 400)
        self.assertRegex(self.load("0,100,NaN\n100,0,100\n0,100,0\n", "a-size.csv"), r"no number: .*line 1.*partial")


class Nested(DoubtCase):
    def test_ranges_and_calls_get_their_own_time(self):
        self.load(OWN / "rocprof/marker_api_trace.csv")
        self.assertEqual(self.totals(), {"outer": 0.2, "inner": 0.8, "hipMemcpy": 0.1, "beside": 0.3})
        self.assertEqual({row["region"]: row["group"] for row in self.rows("regions")}["outer"], "user")
        self.load("Start (ns),Duration (ns),Name,CorrID,Pid,Tid\n0,9000,cudaMemcpy,1,1,1\n1000,6000,cuMemcpy,2,1,1\n")
        self.assertEqual(self.totals(), {"cudaMemcpy": 3e-6, "cuMemcpy": 6e-6})

    def test_totals_of_ranges_are_no_exclusive_time(self):
        self.load("Name,Calls,TotalDurationNs\nouter,1,1000\ninner,1,800\n", "1_marker_api_stats.csv")
        self.assertEqual((self.totals(), self.totals("inclusive_time")), ({}, {"outer": 1e-6, "inner": 8e-7}))
        self.assertNotIn("1.80 us", self.text("regions"))
        self.load("app,region,time,inclusive (s)\na,main,2,10\na,f,8,8\n")
        self.assertEqual({row["name"]: row["value"] for row in self.rows("summary") if row["section"] == "metric"},
                         {"time": "10", "inclusive": "10"})

    def test_what_a_file_repeats_counts_once(self):
        self.load(tau("TIME", ("MPI_Send()", 3e6), ("MPI_Send() [ <message size> = <8> ]", 3e6)))
        self.assertEqual(self.scale(), [(1, 3)])
        self.load(likwid(["Runtime (RDTSC) [s],TSC,2", "INSTR_RETIRED_ANY,FIXC0,800"], []))
        self.assertEqual(self.scale(), [(1, 2)])

    def test_regions_whose_nesting_the_file_does_not_give(self):
        def markers(regions):
            return "".join(f"TABLE,Region {name},Group 1 Raw,L2,1\nRegion Info,HWThread 0\nRDTSC Runtime [s],{seconds}\n"
                           f"call count,{calls}\nEvent,Counter,HWThread 0\nINSTR_RETIRED_ANY,FIXC0,{count}\n"
                           for name, calls, seconds, count in regions)

        def papi(regions):
            return json.dumps({"cpu in mhz": "1", "threads": [{"regions": [
                {name: {"region_count": str(calls), "cycles": str(seconds * 10**6), "INSTR_RETIRED_ANY": str(count)}}
                for name, calls, seconds, count in regions]}]})

        self.need_built_with("jansson")
        for regions, times, count in (
                ([("total", 1, 10, 90), ("solve", 5, 7, 60), ("kernel", 50, 4, 40)], {"total": 3, "solve": 3, "kernel": 4}, 90),
                ([("step", 9, 10, 90), ("halo", 9, 3, 10), ("solve", 9, 6, 70)], {"step": 1, "halo": 3, "solve": 6}, 90),
                ([("solve", 1, 6, 70), ("write", 1, 2, 10)], {"solve": 6, "write": 2}, 80),
                ([("total", 1, 6, 10), ("solve", 1, 2, 70)], {"total": 6, "solve": 2}, 80)):
            for write in (markers, papi):
                with self.subTest(regions=regions, tool=write.__name__):
                    self.load(write(regions))
                    self.assertEqual((self.totals(), self.scale(), self.counts()),
                                     (times, [(1, sum(times.values()))], {"INSTR_RETIRED_ANY": count}))

    def test_cgroups_are_runs(self):
        text = (" Performance counter stats for 'system wide':\n\n 900 cycles batch\n 200 cycles batch/17\n\n"
                " 1.000000000 seconds time elapsed\n")
        for content in (OWN / "perf-stat/cgroups.csv", text):
            self.load(content)
            self.assertEqual(self.query("SELECT config FROM run ORDER BY id"), [("batch",), ("batch/17",)])
            self.assertEqual([self.counts(run)["cycles"] for run in (1, 2)], [900, 200])


class Unknown(DoubtCase):
    def test_rocprof_counts_every_precision(self):
        zeros = {f"SQ_INSTS_VALU_{kind}_F32": 0 for kind in ("ADD", "MUL", "FMA")}
        for kind, name in (("F64", "fp64"), ("F32", "fp32"), ("XF32", "tf32"), ("F16", "fp16"), ("BF16", "bf16"), ("F8", "fp8"),
                           ("F6F4", "fp8")):
            with self.subTest(kind):
                self.load(rocprof(**zeros, **{f"SQ_INSTS_VALU_MFMA_MOPS_{kind}": 1000000}))
                self.assertEqual(self.figures("k")[f"work.flops.{name}"], 5.12e8)
        self.assertIn("matrix units have no FLOPs", self.load(rocprof(**zeros, SQ_INSTS_VALU_MFMA_MOPS_I8=5)))
        self.assertEqual(self.figures("k"), {})

    def test_a_narrow_precision_stands_under_its_own_peak(self):
        kernel = self.write("k.csv", rocprof(SQ_INSTS_VALU_MFMA_MOPS_BF16=1000000, FETCH_SIZE=1, WRITE_SIZE=0))
        self.perfkin("import", kernel, self.write("a.csv", "ceiling,value\nfp64,100\ndram,1000\n"), "--set", "machine=gpu")
        self.assertIn("gpu has no bf16 ceiling", self.page("roofline")["finding"])
        self.perfkin("import", self.write("b.csv", "ceiling,value,unit\nmfma_bf16,1024,GFLOP/s\n"), "--set", "machine=gpu")
        row, = self.rows("roofline")
        self.assertEqual((row["bound"], float(row["efficiency"])), ("compute", 0.5))

    def test_ncu_times_and_tensor_cores(self):
        self.load(ncu(("gpu__time_active.avg", "usecond", "1,000.00"), ("sm__ops_path_tensor_src_bf16_dst_fp32.sum", "", "600"),
                      ("sm__ops_path_tensor_src_bf16_dst_fp32_sparsity_off.sum", "", "600")))
        self.assertEqual((self.totals(), self.figures("k")["work.flops.bf16"]), ({"k": 0.001}, 600))
        zeros = [(f"sm__sass_thread_inst_executed_op_f{kind}_pred_on.sum", "inst", 0) for kind in ("add", "mul", "fma")]
        self.assertIn("tensor cores have no FLOPs", self.load(ncu(*zeros, ("sm__inst_executed_pipe_tensor.sum", "inst", 9))))
        self.assertEqual(self.figures("k"), {})

    def test_nsys_reports_are_not_all_kernels(self):
        self.assertIn("not read: OpenMP Implicit Task", self.load(OWN / "nsys/mpi-and-openmp.csv"))
        self.assertEqual([(row["region"], row["group"]) for row in self.rows("regions")], [("MPI_Recv", "mpi")])

    def test_likwid_mpirun_markers(self):
        boxed = (OWN / "likwid/mpirun-markers.txt").read_text()
        tables = [[",".join(map(str.strip, line.strip("|").split("|"))) for line in table.splitlines() if line.startswith("|")]
                  for table in boxed.split("\n\n")]
        titles = [f"TABLE,Region {region},Group 1 {kind},FLOPS_DP,2" for region in ("pack", "sweep") for kind in ("Raw", "Metric")]
        for content in (boxed, "".join("\n".join([title, *table, ""]) for title, table in zip(titles, tables))):
            self.load(content)
            self.assertEqual((self.scale(), self.totals("visits"), self.counts()),
                             ([(2, 8)], {"pack": 12, "sweep": 2}, {"INSTR_RETIRED_ANY": 7000}))
            self.assertEqual(sum(self.figures(region)["work.flops.fp64"] for region in ("pack", "sweep")), 1e10)

    def test_likwid_timelines(self):
        self.load(OWN / "likwid/timeline.txt")
        self.assertEqual((self.scale(), self.counts(), self.figures()["work.bytes.l3"]), ([(1, 2.5)], {"INSTR_RETIRED_ANY": 1000}, 5.2e9))
        self.load("# HWThreads,3\n# GID,MetricsCount,CpuCount,Total runtime [s],L2 bandwidth [MBytes/s]\n1,1,1,0.5,500\n1,1,1,2,2500\n")
        self.assertEqual((self.scale(), self.figures()["likwid.l2_bandwidth_mbytes_s"]), ([(1, 2)], 2000))

    def test_talp_of_other_versions(self):
        self.assertIn("not read: Number of MPI calls", self.load(OWN / "talp/output-file.txt"))
        self.assertEqual((self.scale(), self.factors()["communication"], self.factors()["load_balance"]), ([(4, 10)], 0.8, 0.625))
        self.load(OWN / "talp/dlb-3.4.txt")
        self.assertEqual(self.factors()["communication"], 0.8)
        self.load("Name,ElapsedTime,IPC,ParallelEfficiency,CommunicationEfficiency,LoadBalance\nMPI Execution,5,1.0,0.45,0.90,0.50\n")
        self.assertEqual(self.factors()["communication"], 0.9)
        self.need_built_with("jansson")
        self.assertNotIn("contradicts", self.load(OWN / "talp/dlb-3.4.json"))
        self.assertEqual((self.scale(), self.factors()["parallel"], self.factors()["communication"]), ([(2, 2)], 0.6, 0.75))

    def test_papi_6_and_plain_caliper(self):
        self.need_built_with("jansson")
        self.write("out/rank_000000", (OWN / "papi-hl/version-6.json").read_text())
        self.load(self.directory / "out")
        self.assertEqual((self.counts(), self.totals(), self.totals("visits")), ({"PAPI_TOT_INS": 3e9}, {"sweep": 2}, {"sweep": 3}))
        self.assertIn("not read: max#alloc.region.highwatermark", self.load(OWN / "caliper-json/records.json"))
        self.assertEqual(self.totals(), {"main": 1, "sweep": 3})

    def test_ceilings_with_free_labels(self):
        self.need_built_with("jansson")
        self.assertRegex(self.load(OWN / "ert/labels.json"), "not understood.*: fabric")
        self.assertEqual({row["ceiling"]: float(row["value"]) for row in self.rows("machine", "labels")},
                         {"fp64": 1400, "fp64_scalar": 90, "fp16_tensor": 9000, "l2": 1900, "dram": 700, "fabric": 40})
        pasted = (OWN / "ert/labels.json").read_text().replace(" ", "\u00a0")
        self.assertIn("already in the store", self.perfkin("import", self.write("pasted.json", pasted)).stderr)

    def test_what_is_not_read_is_named(self):
        for content, name in (("step,bytes,compressed\n1,100,3\n", "compressed"), ("src,dst,bytes,latency\n0,1,8,2\n", "latency"),
                              ("rank,host,core,queue\n0,a,0,long\n", "queue"), ("rank,x,phase\n0,0,solid\n", "phase"),
                              ("kernel,intensity,rate (GFLOP/s),occupancy\nf,1,2,3\n", "occupancy"),
                              ("Name,Calls,TotalDurationNs,Energy\nk,1,5,7\n", "Energy"),
                              ("Time (%),Total Time (ns),Instances,Avg (ns),Energy (J),Name\n100,5,1,5,7,k\n", "Energy (J)"),
                              (rocprof(SQ_WAVES=1, NEW_COUNTER=2), "NEW_COUNTER"), (ncu(("new__thing.pct", "%", 3)), "new__thing.pct"),
                              ("Number of processes;2\nParallel efficiency;90\nLoad balance;95\nI/O efficiency;99\n", "I/O efficiency"),
                              (tau("TIME", ("main", 1)) + "1 userevents\n", "the user events")):
            with self.subTest(name):
                self.assertIn(f"In the file, but not read: {name}.", self.load(content))


class Ambiguous(DoubtCase):
    def test_ncu_in_a_german_locale(self):
        self.assertRegex(self.load(ncu(("gpu__time_duration.sum", "nsecond", "152.192")), "de.csv"),
                         r"de.csv: .*152.192 \(line 2\) is ambiguous.*LC_ALL=C")
        self.assertEqual(self.totals(), {"k": 152192e-9})
        self.assertNotIn("ambiguous", self.load(ncu(("gpu__time_duration.sum", "usecond", "152.192"))))
        self.assertEqual(self.totals(), {"k": 152192e-9})

    def test_percentages_that_look_like_fractions(self):
        table = self.write("f.csv", "Number of processes;2\nParallel efficiency;0.9\nLoad balance;0.95\n")
        self.assertRegex(self.refused("import", table), "f.csv: .*line 1 are ambiguous.*multiply")


class Experiments(DoubtCase):
    def experiment(self, name="exp", profile_ranks=2):
        def cube(ranks, metric, **values):
            return build.cubex([Call("main", Call("MPI_Recv", paradigm="mpi", time=[3] * ranks, **values), time=[1] * ranks)],
                               [build.TIME, metric], ranks=ranks)
        counter = Metric("PAPI_TOT_INS", unit="#")
        return [self.write(f"{name}/profile.cubex", cube(profile_ranks, counter, PAPI_TOT_INS=[50] * profile_ranks)),
                self.write(f"{name}/scout.cubex", cube(2, Metric("mpi_latesender", dtype="DOUBLE", unit="sec"), mpi_latesender=[2, 0]))]

    def test_scalasca_files_are_one_run_with_its_waits_and_counters(self):
        files = self.experiment()
        for commands in ([[files[0].parent]], [files], [files[::-1]], [files[:1], files[1:]], [files[1:], files[:1]]):
            shutil.rmtree(self.store, ignore_errors=True)
            for operands in 2 * commands:
                self.perfkin("import", *operands)
            self.assertEqual((self.scale(), self.totals("mpi_latesender"), self.counts()),
                             ([(2, 4)], {"MPI_Recv": 2}, {"PAPI_TOT_INS": 50}))

    def test_files_of_two_executions_stay_apart(self):
        self.perfkin("import", *self.experiment(profile_ranks=3))
        self.assertEqual(len(self.rows("runs")), 2)

    def change_runs(self, assignment):
        with closing(sqlite3.connect(self.store / "store.db")) as database, database:
            database.execute(f"UPDATE run SET {assignment}")

    def test_a_directory_that_was_written_again_is_another_execution(self):
        profile, scout = self.experiment()
        self.load(profile)
        self.change_runs("created = created - 60")
        self.perfkin("import", scout)
        self.assertEqual(len(self.rows("runs")), 2)

    def test_a_file_that_another_release_read_is_not_added_again(self):
        self.load(self.experiment()[1])
        self.change_runs("created = created + 60, hash = 'of that release'")
        self.assertIn("already in the store as run 1", self.perfkin("import", self.directory / "exp/scout.cubex").stderr)

    def test_a_job_publishes_one_run(self):
        self.assertIn("profile.cubex: left out", self.perfkin("import", "--publish", *self.experiment()).stderr)
        self.assertEqual(len(self.rows("runs")), 1)

    def test_a_profile_beside_its_trace(self):
        self.need_built_with("otf2")
        shutil.copytree(OWN / "otf2/turns", self.directory / "exp")
        self.experiment()[1].unlink()
        self.load(self.directory / "exp")
        self.assertEqual(([run["source"] for run in self.rows("runs")], self.counts()["PAPI_TOT_INS"]), (["otf2"], 50))

    def test_a_real_scalasca_directory(self):
        self.load(self.sample("cubex/btmz-hybrid-8x4-scalasca"))
        (late, runs), = self.query("SELECT sum(total), (SELECT count(*) FROM run) FROM summary JOIN metric ON metric.id = summary.metric"
                                   " WHERE name = 'mpi_latesender'")
        self.assertEqual((round(late, 2), runs), (3.65, 1))

    def test_a_glob_of_ranks_files_is_their_directory(self):
        self.need_built_with("jansson")
        for folder, pattern in (("tau/ring", "*/profile.*"), ("tau/ring", "MULTI__*"), ("papi-hl/nested", "rank_*")):
            with self.subTest(pattern):
                self.load(OWN / folder)
                self.assertIn("already in the store", self.perfkin("import", *sorted((OWN / folder).glob(pattern))).stderr)

    def test_an_experiment_inside_another_is_a_run_too(self):
        self.write("run/MULTI__TIME/profile.0.0.0", tau("TIME", ("main", 1e6)))
        self.write("run/serial/MULTI__TIME/profile.0.0.0", tau("TIME", ("main", 2e6)))
        self.load(self.directory / "run")
        self.assertEqual(self.scale(), [(1, 1), (1, 2)])
