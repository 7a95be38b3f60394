"""A recorded program does what it does bare. tests/harmless/ has the programs; test_harmless_mpi.py has MPI's."""
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

from differential import Differential
from harness import BUILD, SANITIZED, wait_until
from recording import PROBE, PROGRAMS

HARMLESS = BUILD / "tests" / "harmless"
SIGNALS = HARMLESS / "signals"
BUSY = "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done"


class EveryCase(Differential):
    def every_case(self, name, env=None):
        self.need(HARMLESS / name)
        cases = [case for case in subprocess.check_output([HARMLESS / name], text=True).split() if case != "counts_arrivals"]
        self.assertGreater(len(cases), 3)
        for case in cases:
            with self.subTest(case):
                self.same(HARMLESS / name, case, env=env)
                self.assertEqual(self.newest("status"), ("complete",))


class Sampler(EveryCase):
    def test_its_signal_is_invisible(self):
        self.every_case("signals")
        self.same(HARMLESS / "strict")

    def test_it_leaves_stacks_alone(self):
        self.every_case("stacks")

    def test_it_samples_whatever_the_program_does_with_signals(self):
        for case, seconds in ("catch_all", 0.1), ("reset_all", 0.1), ("waits_for_any", 0.05), ("cancels_threads", 0.06):
            self.record(SIGNALS, case)
            sampled = sum(time for region, time in self.totals("time").items() if region not in ("(off CPU)", "pthread_join"))
            with self.timing():
                self.assertGreater(sampled, seconds / 2, case)

    def test_an_old_kernel_gets_a_timer_of_user_time(self):
        script = BUSY + "; grep ClockID /proc/$$/timers"
        self.assertEqual(self.record("sh", "-c", script).stdout, "ClockID: -2\n")
        old = {"LD_PRELOAD": str(HARMLESS / "libold_kernel.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}
        self.assertEqual(self.record("sh", "-c", script, env=old).stdout, "ClockID: -3\n")
        self.same(SIGNALS, "blocking_calls", env=old)
        with self.timing():
            self.assertGreater(sum(self.totals("time").values()) - self.totals("time").get("(off CPU)", 0), 0.05)


class Process(EveryCase):
    def test_it_finds_nothing_of_the_probe(self):
        self.every_case("processes")

    def test_its_waits_behave_as_ever(self):
        self.every_case("waits")
        self.record(HARMLESS / "waits", "forks_by_system_call")
        self.assertEqual(self.totals("visits")["futex wait"], 1000)

    def test_a_program_with_its_own_r_debug(self):
        self.write("own.c", '#include <link.h>\n#include <unistd.h>\nstruct r_debug _r_debug;\nint main(void) { return write(1, "a", 1) != 1; }\n')
        subprocess.run(["cc", "-rdynamic", "own.c", "-o", "own"], cwd=self.directory, check=True)
        self.same(self.directory / "own")

    def test_the_variable_of_the_module_file_is_left_alone(self):
        self.same("sh", "-c", "echo $PERFKIN_ROOT", env={"PERFKIN_ROOT": "/opt/perfkin"})

    def test_openmp_under_gcc(self):
        self.every_case("threads.gcc", {"OMP_WAIT_POLICY": "passive"})
        self.record(HARMLESS / "threads.gcc", "counts_under_locks")
        self.assertEqual(self.totals("visits")["!$omp critical @counts_under_locks"], 60000)

    def test_openmp_under_clang(self):
        self.every_case("threads.clang", {"OMP_WAIT_POLICY": "passive"})

    def test_python(self):
        script = ("import faulthandler, multiprocessing, signal, subprocess, threading; faulthandler.enable(); "
                  "signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals()); print(sum(range(3000000)), signal.sigpending()); "
                  "t = threading.Thread(target=print, args=[subprocess.check_output('pwd')]); t.start(); t.join()")
        self.same(sys.executable, "-c", script)

    def test_sanitized_programs(self):
        self.write("race.c", "#include <pthread.h>\n#include <stdio.h>\n#include <stdlib.h>\nstatic long n; static pthread_mutex_t m;\n"
                   "static void *add(void *p) { for (int i = 0; i < 200000; i++) { pthread_mutex_lock(&m); n++; free(malloc(9));"
                   " pthread_mutex_unlock(&m); } return p; }\n"
                   'int main(void) { pthread_t t; pthread_create(&t, 0, add, 0); add(0); pthread_join(t, 0); printf("%ld\\n", n); }\n')
        self.need("clang", "setarch")
        for compiler in "gcc", "clang":
            for kind in "address", "thread":
                with self.subTest(compiler + kind):
                    subprocess.run([compiler, f"-fsanitize={kind}", "-pthread", "race.c", "-o", "race"], cwd=self.directory, check=True)
                    # Their shadow memory does not fit every random layout.
                    self.same("setarch", "-R", self.directory / "race")

    def test_small_limits(self):
        for limit in "-s 128", "-f 16", "-n 16", "-i 0":
            with self.subTest(limit):
                if not (SANITIZED and limit == "-s 128"):  # ASan's frames are several times as large
                    self.same("sh", "-c", BUSY + "; echo done >file; exit 3", status=3, around=["bash", "-c", f'ulimit {limit}; exec "$@"', "bash"])
                    self.assertEqual(self.newest("app", "status"), ("sh", "failed"))
                    self.perfkin("remove", "--yes", "app=sh")

    def test_a_limit_on_file_size_is_not_taken_for_a_full_disk(self):
        self.same("true", around=["bash", "-c", 'ulimit -f 16; exec "$@"', "bash"])
        self.assertRegex(self.said, "not stored yet.*ulimit -f")

    def test_a_limit_on_file_size_still_kills_the_program(self):
        self.same("sh", "-c", "exec head -c 100000 /dev/zero >file", status=128 + signal.SIGXFSZ,
                  around=["bash", "-c", 'ulimit -c 0 -f 16; exec "$@"', "bash"])


def descendants(pid):
    children = [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]
    return [pid, *(below for child in children for below in descendants(child))]


class Delivery(Differential):
    """However a signal is sent, the program gets it as often as it does bare."""

    def deliver(self, send, *prefix, around=()):
        def meanwhile(process, place):
            wait_until((place / "ready").exists, "the program")
            send(process.pid)
            (place / "finish").touch()
        return self.same(*prefix, SIGNALS, "counts_arrivals", meanwhile=meanwhile, around=around).out

    def test_to_the_process(self):
        numbers = signal.SIGTERM, signal.SIGUSR1, signal.SIGALRM, signal.SIGWINCH, signal.SIGRTMIN + 3
        self.assertEqual(len(self.deliver(lambda pid: [os.kill(pid, number) for number in numbers])), len(numbers))

    def test_to_its_group(self):
        self.assertEqual(self.deliver(lambda pid: os.killpg(pid, signal.SIGTERM)), ["signal 15 came 1 times"])

    def test_to_every_process_as_batch_systems_do(self):
        self.assertEqual(self.deliver(lambda pid: [os.kill(each, signal.SIGRTMIN) for each in descendants(pid)]), ["signal 34 came 1 times"])

    def test_to_a_program_that_has_left_the_group(self):
        leave = sys.executable, "-c", "import os, sys; os.getpgrp() == os.getpid() or os.setpgid(0, 0); os.execv(sys.argv[1], sys.argv[1:])"
        self.assertEqual(self.deliver(lambda pid: os.killpg(pid, signal.SIGRTMIN), *leave), ["signal 34 came 1 times"])
        self.deliver(lambda pid: [os.kill(each, signal.SIGRTMIN) for each in descendants(pid)], *leave)

    def test_what_is_ignored_or_blocked_at_the_start_stays_so(self):
        prepare = ("import os, signal, sys; signal.signal(signal.SIGHUP, signal.SIG_IGN); signal.signal(signal.SIGCHLD, signal.SIG_IGN); "
                   "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2]); os.execv(sys.argv[1], sys.argv[1:])")
        self.assertIn("1: 0 1 0", self.same(SIGNALS, "dispositions", around=[sys.executable, "-c", prepare]).out)

    def test_cancel_asks_once(self):
        self.perfkin("record", "--background", "--", SIGNALS, "counts_arrivals")
        wait_until((self.directory / "ready").exists, "the program")
        # The program outlasts the moment at which every process used to be asked again.
        later = subprocess.Popen(["sh", "-c", "until [ -e store/jobs/1/cancel ]; do sleep 0.02; done; sleep 2.3; touch finish"], cwd=self.directory)
        self.perfkin("cancel", 1)
        later.wait()
        self.assertEqual(re.findall("signal .*", (self.store / "jobs/1/log").read_text()), ["signal 15 came 1 times"])


class Space(Differential):
    def on_small_disk(self, megabytes):
        """What goes before a command, so that its $TMPDIR is a disk of that size."""
        if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
            self.skipTest("mount namespaces are not allowed")
        self.env["TMPDIR"] = str(self.directory / "disk")
        (self.directory / "disk").mkdir(exist_ok=True)
        return ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o size={megabytes}m,mode=700 none "$TMPDIR" && exec "$@"', "sh"]

    def test_idle_processes_leave_nothing(self):
        output = self.record("sh", "-c", '"$1" forks_idlers; for i in 1 2 3 4 5; do /bin/true; done; ls "$PERFKIN_SPOOL"', "sh", HARMLESS / "processes").stdout
        # The shell, the account, and the parent if it has used 20 ms; the program's symbols, and the host's short processes.
        self.assertLessEqual(len(output.split()), 5, output)

    def test_the_job_can_fill_its_disk(self):
        self.need("mpirun.mpich", PROGRAMS / "mpich" / "scripted")
        script = self.write("script", "0 echoes 0 600000\n")
        for filler in 'head -c 19200K /dev/zero >"$TMPDIR/big"', 'fallocate -l 19200K "$TMPDIR/big"':
            with self.subTest(filler):
                self.same("sh", "-c", f'"$1" forks_workers && "$2" "$3" >/dev/null && {filler}', "sh", HARMLESS / "processes",
                          PROGRAMS / "mpich" / "scripted", script, around=self.on_small_disk(20))
                self.assertEqual(self.newest("status"), ("complete",))
                self.assertEqual(self.totals("visits")["MPI_Sendrecv"], 600000)
                self.assertGreater(self.figures()["pop.logged_share"], 0.05)

    def test_all_that_is_written_has_one_bound(self):
        self.need("mpirun.mpich", PROGRAMS / "mpich" / "scripted")
        script = self.write("script", "0 echoes 0 600000\n")
        measure = '"$1" "$2" >/dev/null; "$1" "$2" >/dev/null; du -sk "$PERFKIN_SPOOL" | cut -f1'
        outcome = self.outcome([BUILD / "perfkin", "record", "--"], ["sh", "-c", measure, "sh", PROGRAMS / "mpich" / "scripted", script],
                               None, self.on_small_disk(20), None, False, 120)
        self.assertTrue(1000 < int(outcome.out[0]) <= 20 * 1024 / 4, outcome)


class OldSystems(Differential):
    def test_the_probe_needs_nothing_after_glibc_2_28(self):
        self.need("objdump")
        for library in PROBE, PROBE.with_name("libperfkin-tool.so"):
            versions = re.findall(r"GLIBC_([\w.]+)", subprocess.check_output(["objdump", "-p", library], text=True))
            self.assertTrue(versions)
            self.assertEqual([version for version in versions if not re.fullmatch(r"2\.(\d|1\d|2[0-8])(\.\d+)?", version)], [])

    def test_the_probe_exports_only_what_libc_has(self):
        self.need("nm")
        libc = re.search(r"(/\S+/libc\.so\.6)", subprocess.check_output(["ldd", PROBE], text=True))[1]
        own, libcs = ({line.split()[2].partition("@")[0] for line in subprocess.check_output(["nm", "-D", "--defined-only", path], text=True).splitlines()}
                      for path in (PROBE, libc))
        optional = {"close_range", "closefrom", "pthread_cond_clockwait", "sem_clockwait"}  # withdrawn where the C library lacks them
        self.assertEqual({name for name in own - libcs - optional if not name.startswith(("pthread_", "sem_", "thrd_", "mtx_", "cnd_", "aio_", "dladdr"))}, {"__gmon_start__"})
