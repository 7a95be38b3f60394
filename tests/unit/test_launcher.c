#include "tests/unit/support.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "collectors/record/launchers/launcher.h"

// A command with @ where `perfkin exec` belongs, and the name of its run.
typedef struct {
    const char *line, *app;
} Case;

#define ASSERT_CASES(...)                                                                                              \
    for (const Case *each = (const Case[]){__VA_ARGS__, {0}}; each->line; each++)                                      \
    assert_case(each)

static Scratch *scratch;

// No launcher is installed, and the user has no rules.
static int setup(void **state) {
    const int status = scratch_setup(state);
    scratch = *state;
    clearenv();
    setenv("PATH", scratch->directory, 1);
    setenv("XDG_CONFIG_HOME", scratch->directory, 1);
    assert_non_null(launcher_rules_load(&scratch->error));
    return status;
}

static const char *write_file(const char *name, const char *text) {
    const char *path = arena_format(&scratch->arena, "%s/%s", scratch->directory, name);
    char *parent = files_parent(path);
    assert_true(files_make_directory(parent, &scratch->error));
    free(parent);
    assert_true(files_replace(path, text, strlen(text), &scratch->error));
    assert_int_equal(chmod(path, 0700), 0);
    return path;
}

static void write_rules(const char *text) {
    write_file("perfkin/launchers.rules", text);
}

// Without the marks. The words live in the arena.
static Words split(const char *line) {
    Words words = {0};
    LIST(char *) kept = {0};
    assert_true(words_split(&words, line, &scratch->error));
    for (size_t i = 0; i < words.count; i++)
        if (!text_equal(words.items[i], "@"))
            ARENA_PUSH(&scratch->arena, &kept, arena_text(&scratch->arena, words.items[i]));
    words_free(&words);
    return (Words){kept.items, kept.count};
}

static Launch parse(const char *line) {
    const Words command = split(line);
    Launch launch;
    if (!launcher_parse(&command, &scratch->arena, &launch, &scratch->error))
        fail_msg("%s: %s", line, scratch->error.message);
    return launch;
}

static const char *joined(Words *words) {
    Buffer text = {0};
    words_join(&text, words);
    words_free(words);
    return buffer_into_arena(&text, &scratch->arena);
}

static void assert_case(const Case *wanted) {
    const Words command = split(wanted->line), mark = {(char *[]){"@"}, 1};
    const Launch launch = parse(wanted->line);
    Words result = {0}, expected = {0};
    launcher_insert(&command, &launch, &mark, &result);
    assert_true(words_split(&expected, wanted->line, &scratch->error));
    assert_string_equal(joined(&result), joined(&expected));
    assert_string_equal(launch.app, wanted->app);
}

static void assert_refused(const char *line, ErrorKind kind, const char *part) {
    const Words command = split(line);
    Error error = {0};
    if (launcher_parse(&command, &scratch->arena, &(Launch){0}, &error))
        fail_msg("%s was accepted", line);
    if (error.kind != kind || !strstr(error.message, part))
        fail_msg("%s: '%s' lacks '%s', or is of another kind", line, error.message, part);
}

static void open_mpi(void **state) {
    (void)state;
    ASSERT_CASES({"mpirun -np 4 -mca btl ib,tcp,self @ prog1", "prog1"},
                 {"mpirun -H aa -np 1 @ hostname : -H bb,cc -np 2 @ uptime", "hostname"},
                 {"mpirun -H aa,bb -npersocket 2 @ ./a.out", "a.out"},
                 {"mpirun -hostfile myhostfile -np 6 -nolocal @ ./a.out", "a.out"},
                 {"mpirun -np 4 --report-bindings --map-by core --bind-to core @ ./a.out", "a.out"},
                 {"mpirun -H aa,bb,cc,dd -rf myrankfile @ ./a.out", "a.out"},
                 {"mpirun -x DISPLAY -x OFILE=/tmp/out @ ./a.out -n 2", "a.out"},
                 {"mpirun --wdir b --merge-stderr-to-stdout @ ./app in.dat", "app"},
                 {"mpirun --prtemca rmaps_base_verbose 5 --output tag,timestamp --display map -n 2 @ app", "app"},
                 {"mpirun --prepend-env 'A[:]' b --oversub -- @ app", "app"},
                 {"mpirun.openmpi --mca=btl self @ app", "app"}, {"orterun --display-topo -d @ app x", "app"},
                 {"prterun --display-topo -n 2 @ app x", "app"}, {"/usr/bin/mpirun-openmpi-mp -n 2 @ app", "app"});
}

static void hydra_and_intel(void **state) {
    (void)state;
    ASSERT_CASES({"mpiexec -n 4 @ ocean : -n 8 @ air", "ocean"}, {"mpiexec -f hosts -n 4 -l @ ./app", "app"},
                 {"mpiexec -genv A true -env B=c -envnone -ppn 2 @ app x", "app"},
                 {"mpiexec.hydra -genv=A b -n=2 @ app x", "app"}, {"mpirun.mpich --NP 2 -Prepend-Rank @ app", "app"},
                 {"mpiexec.hydra -launcher fork -bind-to core @ app", "app"},
                 {"mpirun -perhost 2 -rr -print-rank-map -gtool 'vtune -collect hotspots:0' @ ./app", "app"},
                 {"mpiexec.hydra -s all -n 2 @ app", "app"},
                 {"mpirun -genv I_MPI_DEBUG 5 -host a -n 2 @ ./one : -host b -n 2 @ ./two", "one"});
}

static void cray(void **state) {
    (void)state;
    ASSERT_CASES({"mpiexec -n 8 --ppn 4 --depth=8 --cpu-bind depth --env OMP_NUM_THREADS=8 @ ./hello", "hello"},
                 {"mpiexec -np 8 -ppn 4 -d 2 --cpu-bind list:0:1 -genvall --no-vni @ ior -a posix", "ior"},
                 {"mpiexec -n 4 -- @ a.out -n 2", "a.out"}, {"mpiexec -n4 --no-transfer -l --line-buffer @ a", "a"},
                 {"aprun -n 192 @ ./a.out arg1 arg2", "a.out"},
                 {"aprun -n8 -N 2 -S 1 -d2 -j 1 -cc depth -ss -q @ ./app", "app"},
                 {"aprun -b -e A=b -l nodes --cc none -n 12 @ ./a : -n 8 -d 2 @ ./b", "a"});
}

static void slurm(void **state) {
    (void)state;
    ASSERT_CASES({"srun -n8 -l @ hostname", "hostname"}, {"srun -lN2 -r 2 @ hostname", "hostname"},
                 {"srun -n4 -B 4-4:2-2 -l @ hostname", "hostname"}, {"srun --open-mode truncate @ app", "app"},
                 {"srun -n1 -c16 --mem-per-cpu=1gb @ server : -n16 --mem-per-cpu=2gb @ client", "server"},
                 {"srun -n1 : -n2 @ app", "app"}, {"srun --part test --unbuf -vvlp test @ app", "app"},
                 {"srun --exclusive @ user", "user"}, {"srun --exclusive=user -K1 -I -k @ app 1", "app"},
                 {"srun --bcast @ app x", "app"}, {"srun -J -- -o : @ app", "app"}, {"srun -Jx=y @ app", "app"},
                 {"srun --novel=1 --mem 1G --time 5 @ app", "app"}, {"salloc -p test srun @ app", "app"},
                 {"salloc -N1 : -N2 srun -n1 @ a : -n2 @ b", "a"}, {"@ salloc -N 2 ./job.sh", "job.sh"});
}

static void jsrun_flux_and_ibrun(void **state) {
    (void)state;
    ASSERT_CASES({"jsrun --nrs 41 -c 21 -a 1 --bind rs @ ./a.out", "a.out"},
                 {"jsrun --smpiargs=-gpu -n 6 -a 1 -g 1 @ ./a.out : x", "a.out"},
                 {"jsrun -n1 -a2 -bpacked:4 -dpacked -EOMP_NUM_THREADS=16 -h dir @ csh -c 'echo $A'", "csh"},
                 {"flux run -n16 @ hostname", "hostname"}, {"flux run --input=/tmp/input.data @ myapp", "myapp"},
                 {"flux -v run -xN 2 -n 4 -o gpu-affinity=per-task @ myapp : x", "myapp"},
                 {"@ ./flux -n 3 in.dat", "flux"}, {"@ flux jobs", "flux"}, {"ibrun @ ./myprogram", "myprogram"},
                 {"ibrun -n 56 -o 56 @ task_affinity ./myprogram input2", "myprogram"},
                 {"ibrun -np 4 @ python3 tf_cnn_benchmarks.py --num_gpus=1", "tf_cnn_benchmarks.py"});
}

static void prefixes_and_interpreters(void **state) {
    (void)state;
    ASSERT_CASES({"@ ./app -n 2 : x", "app"}, {"@ ./mpirun_all.sh 4", "mpirun_all.sh"}, {"@ mpirun.sh 4", "mpirun.sh"},
                 {"@ mpirun-all 4", "mpirun-all"}, {"env -u srun - A=b nice -n 5 srun -- @ app", "app"},
                 {"timeout -s KILL 5m /usr/bin/time -o mpirun -v nice -10 mpirun -n 2 @ app", "app"},
                 {"mpirun -n 2 @ taskset -c 0,1 numactl -m 0 --localalloc stdbuf -oL chrt -f 1 app", "app"},
                 {"srun @ apptainer exec --nv -B /data image.sif python x.py", "x.py"},
                 {"@ singularity exec image.sif mpirun -n 2 app", "app"}, {"srun -n 1 @ mpirun -n 4 app", "app"},
                 {"@ python -u x.py", "x.py"}, {"@ python -m pkg x", "pkg"}, {"@ python3.11 -W error -umpkg", "pkg"},
                 {"@ python -m mpi4py dir/x.py", "x.py"}, {"@ python -c 'print(1)' x", "python"},
                 {"@ python -", "python"}, {"@ bash -eo pipefail +x run.sh", "run.sh"}, {"@ sh -ec 'srun a'", "sh"},
                 {"@ env -S 'srun app'", "env"}, {"@ env", "env"},
                 // Only the name is in doubt.
                 {"@ python --novel x y.py", "python"}, {"srun @ numactl --novel x app", "numactl"},
                 {"@ numactl --novel x app", "numactl"});
    assert_string_equal(parse("srun env A=b python x.py").program, "python");
}

static void the_users_exec_needs_no_knowledge(void **state) {
    (void)state;
    ASSERT_CASES({"aprun -n 8 perfkin exec ./app", "app"}, {"srun --novel x /opt/perfkin exec -- env A=b app", "app"},
                 {"lrun -n8 perfkin exec python x.py", "x.py"}, {"mpiexec -d 4 perfkin exec app", "app"});
}

static void doubt_is_refused(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"srun --novel value app", "`srun:value --novel`"},
        {"srun --novel -n 2 app", "`srun:flag --novel`"},
        {"srun -n 1 a : --novel b", "write `perfkin exec` before the program"},
        {"srun --ntasks-per 2 app", "option --ntasks-per of srun"},
        {"srun -lY=1 app", "option -lY=1 of srun"},
        {"flux run --ntask 2 app", "`flux:value --ntask`"},
        {"aprun -nx app", "`aprun:flag -nx`"},
        {"mpirun --oversubscribe --novel app", "`openmpi4,openmpi5:flag --novel`"},
        {"timeout --novel 5 mpirun app", "`timeout:flag --novel`"},
        {"mpiexec -d 4 app", "`openmpi4:launcher mpiexec` or `pals:launcher mpiexec`"},
        {"mpirun -s all app", "Open MPI and Intel MPI"},
        {"mpirun --app file", "with --app,"},
        {"mpiexec -configfile file", "with -configfile,"},
        {"srun --multi-prog file", "with --multi-prog,"},
        {"jsrun -f file", "with -f,"},
        {"mpirun", "no program"},
        {"mpirun -n 2", "no program"},
        {"mpirun --mca a", "no program"},
        {"srun :", "no program"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], ERROR_USAGE, cases[i][1]);
}

static void the_installed_launcher_settles_a_disagreement(void **state) {
    (void)state;
    const char *pals = write_file("cray/pals/1.7/bin/mpiexec", "#!/bin/sh\nexit 1\n");
    assert_int_equal(symlink(pals, arena_format(&scratch->arena, "%s/mpiexec", scratch->directory)), 0);
    ASSERT_CASES({"mpiexec -d 4 @ app", "app"});
    assert_refused("mpiexec --oversubscribe app", ERROR_USAGE, "`pals:flag --oversubscribe`");
    assert_refused("env PATH=/other mpiexec -d 4 app", ERROR_USAGE, "differently");

    const char *mpirun = write_file("mpirun", "#!/bin/sh\necho asked >>$0.log\necho 'mpirun (Open MPI) 4.1.4'\n");
    const char *log = arena_format(&scratch->arena, "%s.log", mpirun);
    ASSERT_CASES({"mpirun -n 2 --oversubscribe @ app", "app"});
    assert_false(files_exists(log));
    ASSERT_CASES({"mpirun -d @ app 4", "app"});
    Buffer asked = {0};
    assert_true(files_read(log, 100, &asked, &scratch->error));
    assert_string_equal(buffer_into_arena(&asked, &scratch->arena), "asked\n");
}

static void open_mpis_own_copy_is_left_out(void **state) {
    (void)state;
    const char *line = "mpirun.openmpi -s -n 2 app -s : --preload-binary other";
    const Words command = split(line), mark = {(char *[]){"exec"}, 1};
    const Launch launch = parse(line);
    Words result = {0};
    launcher_insert(&command, &launch, &mark, &result);
    assert_string_equal(joined(&result), "mpirun.openmpi -n 2 exec app -s : exec other");
    assert_true(launch.copies_program);
}

static void the_users_rules_come_first(void **state) {
    (void)state;
    write_rules("srun:flag --mps\nsrun:value --label\npals:launcher mpiexec\n"
                "lrun:launcher lrun\nlrun:traits letters\nlrun:ranks -n\nlrun:value -N -T\n");
    ASSERT_CASES({"srun --mps @ app x", "app"}, {"srun --label x @ app", "app"}, {"mpiexec -d 4 @ app", "app"},
                 {"lrun -N 2 -T4 @ app", "app"});
    const char *const faults[][2] = {
        {"\nsrun --mps", "launchers.rules, line 2: 'srun' is not KIND:PROPERTY"},
        {"srun:flags --mps", "line 1: 'flags' is no property"},
        {"srun:flag mps", "line 1: 'mps' is no option"},
        {"srun:traits fast", "line 1: 'fast' is no trait"},
        {"srun:flag -y\nslurm:flag --mps", "line 2: no program is of the kind 'slurm'"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        write_rules(faults[i][0]);
        assert_refused("srun app", ERROR_FAILED, faults[i][1]);
    }
}

static void it_knows_what_the_launcher_does_to_the_program(void **state) {
    (void)state;
    const struct {
        const char *line;
        bool has_launcher, copies_program, moves_search;
    } cases[] = {
        {"./app srun", false, false, false},
        {"env A=b perfkin exec app", false, false, false},
        {"env -C dir ./app", false, false, true},
        {"srun app --bcast -D x PATH=y", true, false, false},
        {"srun --bcast=/tmp/x app", true, true, false},
        {"srun --bcast perfkin exec app", true, true, false},
        {"srun -n 2 perfkin exec app", true, false, false},
        {"srun --novel perfkin exec app", true, true, false},
        {"env SLURM_BCAST=/tmp/x srun app", true, true, false},
        {"srun -D dir app", true, false, true},
        {"srun --export=ALL,PATH=/x app", true, false, true},
        {"srun --export=LD_LIBRARY_PATH=/x app", true, false, false},
        {"mpirun.openmpi -n 2 app", true, false, false},
        {"mpirun.openmpi --preload-binary app", true, true, false},
        {"mpirun.mpich -genv PATH /x app", true, false, true},
        {"mpiexec -n 2 app", true, true, false}, // it may be that of PALS
        {"mpiexec --no-transfer -wdir x app", true, false, true},
        {"aprun -n 2 app", true, true, false},
        {"aprun -b -n 2 app", true, false, false},
        {"lrun -n2 perfkin exec app", true, true, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Launch launch = parse(cases[i].line);
        if (launch.has_launcher != cases[i].has_launcher || launch.copies_program != cases[i].copies_program ||
            launch.moves_search != cases[i].moves_search)
            fail_msg("%s: %d %d %d", cases[i].line, launch.has_launcher, launch.copies_program, launch.moves_search);
    }
    setenv("SLURM_BCAST", "/tmp/x", 1);
    assert_true(parse("srun app").copies_program);
}

static void outlines_give_the_scale(void **state) {
    (void)state;
    const struct {
        const char *line;
        LaunchOutline outline;
    } cases[] = {
        {"./app -n 4", {false, 0, 0, 0}},
        {"srun app -n 4", {true, 0, 0, 1}},
        {"nice -n 5 srun -n 2 -ln4 -c 3 app", {true, 4, 3, 9}},
        {"mpirun -np 2 a : -np 3 b", {true, 5, 0, 3}},
        {"./job.sh srun --ntasks=6 --novel app", {true, 6, 0, 0}},
        {"jsrun -n 2 -a 4 app", {true, 0, 0, 5}},
        {"aprun -n 8 -d 2 python x.py", {true, 8, 2, 5}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Words command = split(cases[i].line);
        const LaunchOutline got = launcher_outline(&command), wanted = cases[i].outline;
        if (got.has_launcher != wanted.has_launcher || got.ranks != wanted.ranks || got.threads != wanted.threads ||
            got.program != wanted.program)
            fail_msg("%s: %d %d %d %zu", cases[i].line, got.has_launcher, got.ranks, got.threads, got.program);
    }
}

static void ranks_come_from_the_innermost_launcher(void **state) {
    (void)state;
    setenv("SLURM_PROCID", "0", 1); // a batch script
    assert_int_equal(launcher_rank(), -1);
    setenv("SLURM_STEP_ID", "4294967290", 1); // the shell of salloc
    setenv("SLURM_STEP_NUM_TASKS", "2", 1);
    assert_int_equal(launcher_rank(), -1);
    assert_int_equal(launcher_size(), -1);
    setenv("SLURM_STEP_ID", "0", 1);
    assert_int_equal(launcher_rank(), 0);
    assert_int_equal(launcher_size(), 2);
    const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",      "PMI_RANK",          "PALS_RANKID",
                                     "ALPS_APP_PE",          "FLUX_TASK_RANK", "JSM_NAMESPACE_RANK"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        setenv(variables[i], "7", 1);
        assert_int_equal(launcher_rank(), 7);
        setenv(variables[i], "seven", 1);
        assert_int_equal(launcher_rank(), 0);
    }
    setenv("PMI_SIZE", "8", 1);
    assert_int_equal(launcher_size(), 8);
}

static bool is_wrapper(const char *name) {
    Words globs = {0};
    launcher_wrapper_names(&globs);
    bool matches = false;
    for (size_t i = 0; i < globs.count; i++)
        matches |= fnmatch(globs.items[i], name, 0) == 0;
    words_free(&globs);
    return matches;
}

static void wrappers_are_not_applications(void **state) {
    (void)state;
    const Words wrappers = split("sh bash dash zsh ksh csh tcsh env time timeout make perfkin orterun orted prterun "
                                 "prted srun mpirun mpiexec mpiexec.hydra hydra_pmi_proxy numactl aprun");
    const Words applications = split("app python3.11 perl julia flux shallow");
    for (size_t i = 0; i < wrappers.count; i++)
        assert_true(is_wrapper(wrappers.items[i]));
    for (size_t i = 0; i < applications.count; i++)
        assert_false(is_wrapper(applications.items[i]));
}

// Values that look like everything else.
static const char *random_value(uint64_t *seed) {
    static const char *const values[] = {"2", "app", "-n", "--", ":", "''", "srun", "./x", "--novel"};
    return values[random_below(seed, COUNT_OF(values))];
}

static void add_random_option(Buffer *line, const LauncherKind *kind, uint64_t *seed) {
    const LauncherOption *option = &kind->options.items[random_below(seed, kind->options.count)];
    const LauncherOptionType type = option->type;
    if (type == LAUNCHER_PROGRAMS || type == LAUNCHER_COPY_HERE)
        return;
    buffer_format(line, " %s", option->spelling);
    if (type == LAUNCHER_FLAG || type == LAUNCHER_OPTIONAL || type == LAUNCHER_COPY || type == LAUNCHER_NO_COPY)
        return;
    const bool is_attached = text_starts(option->spelling, "--") && random_below(seed, 2);
    buffer_format(line, "%c%s", is_attached ? '=' : ' ', random_value(seed));
    if (type == LAUNCHER_PAIR || type == LAUNCHER_SETTING)
        buffer_format(line, "%c%s", type == LAUNCHER_SETTING && random_below(seed, 2) ? '=' : ' ', random_value(seed));
}

// Whichever launcher a command was written for, under whichever name, it is read rightly or refused.
static void random_commands_are_never_misread(void **state) {
    (void)state;
    const char *const names[] = {"mpirun", "mpiexec.hydra", "prterun", "aprun", "srun", "jsrun", "flux", "ibrun"};
    uint64_t seed = 12;
    int refused = 0;
    for (int round = 0; round < 4000; round++) {
        const char *name = names[round % 2 ? 0 : random_below(&seed, COUNT_OF(names))];
        const LauncherKinds kinds = launcher_rules_kinds(launcher_rules(), name, &scratch->arena);
        const LauncherKind *kind = kinds.items[random_below(&seed, kinds.count)];
        Buffer line = {0};
        buffer_format(&line, "%s %s", name, kind->subcommands.count ? kind->subcommands.items[0] : "");
        for (size_t left = kind->traits & LAUNCHER_COLONS ? 1 + random_below(&seed, 3) : 1; left > 0; left--) {
            for (size_t options = random_below(&seed, 5); options > 0; options--)
                add_random_option(&line, kind, &seed);
            buffer_format(&line, " @ app%s%s", random_below(&seed, 2) ? " -n 2 x" : "", left > 1 ? " :" : "");
        }
        const Case wanted = {buffer_into_arena(&line, &scratch->arena), "app"};
        const Words command = split(wanted.line);
        if (kinds.count == 1 || launcher_parse(&command, &scratch->arena, &(Launch){0}, &scratch->error))
            assert_case(&wanted);
        else
            refused++;
    }
    assert_in_range(refused, 1, 80);
}

#define launcher_test(test) cmocka_unit_test_setup_teardown(test, setup, scratch_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        launcher_test(open_mpi),
        launcher_test(hydra_and_intel),
        launcher_test(cray),
        launcher_test(slurm),
        launcher_test(jsrun_flux_and_ibrun),
        launcher_test(prefixes_and_interpreters),
        launcher_test(the_users_exec_needs_no_knowledge),
        launcher_test(doubt_is_refused),
        launcher_test(the_installed_launcher_settles_a_disagreement),
        launcher_test(open_mpis_own_copy_is_left_out),
        launcher_test(the_users_rules_come_first),
        launcher_test(it_knows_what_the_launcher_does_to_the_program),
        launcher_test(outlines_give_the_scale),
        launcher_test(ranks_come_from_the_innermost_launcher),
        launcher_test(wrappers_are_not_applications),
        launcher_test(random_commands_are_never_misread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
