#include <stdlib.h>
#include <string.h>

#include "analysis/replay/replay.h"
#include "tests/unit/support.h"

enum { RANK_LIMIT = 6, PENDING_LIMIT = 12, WORLD = 0, REVERSED = 1, BRIDGE = 2, SOME_CALL = 7 };

// Logs in memory. Location i has a clock of its own unless the test gives several to one process.
typedef struct {
    LIST(LogRecord) logs[RANK_LIMIT];
    ReplayProcess processes[RANK_LIMIT];
    size_t process_count;
    uint64_t now[RANK_LIMIT], offsets[RANK_LIMIT];
    Arena arena;
} Job;

static size_t read_memory(void *context, size_t location, uint64_t position, LogRecord *events, size_t capacity) {
    const Job *job = context;
    const size_t count = MIN_OF(capacity, job->logs[location].count - position);
    if (count)
        memcpy(events, job->logs[location].items + position, count * sizeof *events);
    return count;
}

static void add(Job *job, size_t location, LogRecord record) {
    ARENA_PUSH(&job->arena, &job->logs[location], record);
}

static void add_at(Job *job, size_t location, uint64_t time, LogRecord record) {
    job->now[location] = time;
    record.ticks = time + job->offsets[location];
    add(job, location, record);
}

static void define(Job *job, size_t location, uint16_t comm, size_t rank, size_t size, size_t remote, bool is_second) {
    add(job, location, (LogRecord){LOG_COMM_SIZE, is_second, .peer = (int)size, .tag = (int)remote});
    add(job, location, (LogRecord){LOG_COMM, .comm = comm, .id = (uint32_t)rank, .object = 100 + comm});
}

static Job new_job(size_t ranks, size_t threads) {
    Job job = {.process_count = ranks};
    for (size_t i = 0; i < ranks; i++) {
        job.processes[i] = (ReplayProcess){threads, 1, (1 + i * 7 % 5) << 40};
        for (size_t j = 0; j < threads; j++)
            job.offsets[i * threads + j] = job.processes[i].window_begin;
        define(&job, i * threads, WORLD, i, ranks, 0, false);
    }
    return job;
}

static Replay replay(Job *job) {
    for (size_t i = 0; i < job->process_count; i++)
        job->processes[i].window_end = job->processes[i].window_begin + job->now[i * job->processes[i].thread_count];
    return replay_run(&(ReplaySource){job->processes, job->process_count, 2, read_memory, job}, &job->arena);
}

static void call(Job *job, size_t location, uint64_t from, uint64_t to, LogRecord record) {
    add_at(job, location, from, (LogRecord){LOG_ENTER, .call = SOME_CALL});
    add(job, location, record);
    add_at(job, location, to, (LogRecord){LOG_LEAVE});
}

// The model knows who waits for whom by construction, and so matches nothing.
typedef struct {
    double ideal, by_rank[RANK_LIMIT];
    uint64_t real;
} Moment;

typedef struct {
    size_t rank;
    Moment after;
    LogRecord done;
} Pending;

typedef struct {
    Job job;
    uint64_t seed;
    Moment ranks[RANK_LIMIT];
    double useful[RANK_LIMIT], waited[RANK_LIMIT];
    Pending pending[PENDING_LIMIT + 2 * RANK_LIMIT];
    size_t pending_count;
    uint32_t last_request;
} Model;

static size_t below(Model *model, size_t limit) {
    return random_below(&model->seed, limit);
}

static void follow(Moment *moment, const Moment *earlier) {
    const uint64_t real = MAX_OF(moment->real, earlier->real);
    if (earlier->ideal > moment->ideal)
        *moment = *earlier;
    moment->real = real;
}

// Works a while and enters a call.
static Moment enter(Model *model, size_t rank) {
    Moment *moment = &model->ranks[rank];
    const size_t work = 1 + below(model, 1000000000);
    moment->ideal += (double)work;
    moment->by_rank[rank] += (double)work;
    model->useful[rank] += (double)work;
    moment->real += work;
    add_at(&model->job, rank, moment->real, (LogRecord){LOG_ENTER, .call = SOME_CALL});
    return *moment;
}

static void leave(Model *model, size_t rank, const Moment *after) {
    Moment *moment = &model->ranks[rank];
    const double ideal = moment->ideal;
    follow(moment, after);
    moment->real += below(model, 100000000);
    model->waited[rank] += moment->ideal - ideal;
    add_at(&model->job, rank, moment->real, (LogRecord){LOG_LEAVE});
}

static void leave_or_defer(Model *model, size_t rank, const Moment *after, LogRecord done) {
    leave(model, rank, done.id ? &(Moment){0} : after);
    if (done.id)
        model->pending[model->pending_count++] = (Pending){rank, *after, done};
}

static uint32_t maybe_request(Model *model) {
    return below(model, 2) ? ++model->last_request : 0;
}

// The first pending request stays until the end, so that some are completed long after they are posted.
static void complete(Model *model, size_t index) {
    const Pending pending = model->pending[index];
    model->pending[index] = model->pending[--model->pending_count];
    enter(model, pending.rank);
    leave(model, pending.rank, &pending.after);
    add(&model->job, pending.rank, pending.done);
}

// BRIDGE joins the even ranks to the odd.
static int rank_in(const Model *model, uint16_t comm, size_t rank) {
    return (int)(comm == WORLD ? rank : comm == REVERSED ? model->job.process_count - 1 - rank : rank / 2);
}

static void random_message(Model *model) {
    Job *job = &model->job;
    const size_t from = below(model, job->process_count);
    const size_t to = (from + 1 + below(model, job->process_count - 1)) % job->process_count;
    const uint16_t comm = (uint16_t)below(model, from % 2 == to % 2 ? 2 : 3);
    const int tag = (int)below(model, 2), source = rank_in(model, comm, from);
    const bool is_synchronous = below(model, 3) == 0;
    const uint32_t sending = is_synchronous ? maybe_request(model) : 0, receiving = maybe_request(model);
    const Moment sent = enter(model, from);
    if (sending)
        add(job, from, (LogRecord){LOG_REQUEST, .id = sending});
    add(job, from, (LogRecord){LOG_SEND, is_synchronous, .comm = comm, .peer = rank_in(model, comm, to), .tag = tag});
    if (below(model, 5) == 0) {
        enter(model, to);
        add(job, to, (LogRecord){LOG_PROBE, .comm = comm, .peer = source, .tag = tag});
        leave(model, to, &sent);
    }
    if (below(model, 5) == 0) {
        enter(model, to);
        add(job, to, (LogRecord){LOG_RECEIVE, .comm = comm, .id = ++model->last_request, .peer = source, .tag = tag});
        leave_or_defer(model, to, &(Moment){0}, (LogRecord){LOG_DONE, LOG_CANCELLED, .id = model->last_request});
    }
    const Moment posted = enter(model, to);
    add(job, to,
        (LogRecord){LOG_RECEIVE, .comm = comm, .id = receiving, .peer = receiving && below(model, 2) ? LOG_ANY : source,
                    .tag = receiving && below(model, 2) ? LOG_ANY : tag});
    leave_or_defer(model, to, &sent, (LogRecord){LOG_DONE, .id = receiving, .peer = source, .tag = tag});
    leave_or_defer(model, from, is_synchronous ? &posted : &(Moment){0}, (LogRecord){LOG_DONE, .id = sending});
}

static bool depends(const Model *model, uint16_t comm, LogPattern pattern, size_t root, size_t rank, size_t other) {
    if (comm == BRIDGE && rank % 2 == other % 2)
        return false;
    return pattern == LOG_ALL_TO_ALL || (pattern == LOG_ROOT_TO_ALL && other == root) ||
           (pattern == LOG_ALL_TO_ROOT && rank == root) ||
           (pattern == LOG_PREFIX && rank_in(model, comm, other) < rank_in(model, comm, rank));
}

static void random_collective(Model *model) {
    const size_t count = model->job.process_count, root = below(model, count);
    const uint16_t comm = (uint16_t)below(model, 3);
    const LogPattern pattern = (LogPattern)below(model, comm == BRIDGE ? LOG_PREFIX : LOG_NO_WAIT + 1);
    const uint32_t request = maybe_request(model);
    Moment arrivals[RANK_LIMIT];
    for (size_t i = 0; i < count; i++) {
        int peer = rank_in(model, comm, root);
        if (comm == BRIDGE && i % 2 == root % 2)
            peer = i == root ? LOG_ROOT_SELF : LOG_ROOT_NONE;
        arrivals[i] = enter(model, i);
        add(&model->job, i, (LogRecord){LOG_COLLECTIVE, (uint8_t)pattern, .comm = comm, .id = request, .peer = peer});
    }
    for (size_t i = 0; i < count; i++) {
        Moment after = {0};
        for (size_t j = 0; j < count; j++)
            if (depends(model, comm, pattern, root, i, j))
                follow(&after, &arrivals[j]);
        leave_or_defer(model, i, &after, (LogRecord){LOG_DONE, .id = request});
    }
}

static Model random_program(uint64_t seed, size_t steps) {
    Model model = {.seed = seed};
    const size_t count = 2 + below(&model, RANK_LIMIT - 1);
    model.job = new_job(count, 1);
    for (size_t i = 0; i < count; i++) {
        define(&model.job, i, REVERSED, count - 1 - i, count, 0, false);
        define(&model.job, i, BRIDGE, i / 2, (count + 1 - i % 2) / 2, (count + i % 2) / 2, i % 2);
    }
    for (size_t step = 0; step < steps; step++) {
        if (model.pending_count >= PENDING_LIMIT || (model.pending_count > 1 && below(&model, 3) == 0))
            complete(&model, 1 + below(&model, model.pending_count - 1));
        else if (below(&model, 4))
            random_message(&model);
        else
            random_collective(&model);
    }
    while (model.pending_count)
        complete(&model, 0);
    return model;
}

// The model knows no holds, so its calls are made too short for any. A power of two keeps the sums exact.
static void random_programs_agree_with_the_model(void **state) {
    (void)state;
    const double tick_s = 0x1p-64;
    for (uint64_t seed = 1; seed <= 1000; seed++) {
        Model model = random_program(seed, seed % 100 ? 40 : 20000);
        for (size_t i = 0; i < model.job.process_count; i++)
            model.job.processes[i].tick_s = tick_s;
        const Replay result = replay(&model.job);
        Moment end = {0};
        double waited[RANK_LIMIT] = {0};
        for (size_t i = 0; i < result.waits.count; i++)
            waited[result.waits.items[i].waiter] += result.waits.items[i].wait_s / tick_s;
        for (size_t i = 0; i < model.job.process_count; i++)
            follow(&end, &model.ranks[i]);
        assert_int_equal(result.unmatched_count, 0);
        assert_false(result.is_cut);
        assert_near(result.scopes[0].chains.ideal / tick_s, end.ideal, 0);
        assert_near(result.scopes[0].chains.omp_ideal / tick_s, (double)end.real, 0);
        for (size_t i = 0; i < model.job.process_count; i++) {
            double binned = 0;
            for (size_t j = 0; j < result.bin_count; j++)
                binned += result.bins[i * result.bin_count + j].seconds[REPLAY_USEFUL];
            assert_near(binned / tick_s, model.useful[i], 1e-9 * model.useful[i]);
            assert_near(result.scopes[0].useful_s[i] / tick_s, model.useful[i], 0);
            assert_near(result.path_s[i * result.scope_count] / tick_s, end.by_rank[i], 0);
            assert_near(waited[i], model.waited[i], 0);
        }
        arena_free(&model.job.arena);
    }
}

static void damaged_logs_end(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 1000; seed++) {
        Model model = random_program(seed, 60);
        for (size_t i = 0; i <= seed % 20; i++) {
            const size_t rank = below(&model, model.job.process_count);
            unsigned char *bytes = (void *)model.job.logs[rank].items;
            bytes[below(&model, model.job.logs[rank].count * sizeof(LogRecord))] =
                (unsigned char)below(&model, seed % 2 ? LOG_KIND_COUNT : 256);
        }
        const Replay result = replay(&model.job);
        replay_run_windows(&(ReplaySource){model.job.processes, model.job.process_count, 2, read_memory, &model.job},
                           &model.job.arena);
        for (size_t i = 0; i < model.job.process_count; i++)
            assert_true(result.scopes[0].useful_s[i] <= (double)model.job.now[i]);
        arena_free(&model.job.arena);
    }
}

static void a_receive_without_a_send_is_counted_and_spoils_nothing_else(void **state) {
    (void)state;
    Job job = new_job(2, 1);
    call(&job, 1, 1, 5, (LogRecord){LOG_RECEIVE, .peer = 0, .tag = 9});
    call(&job, 1, 7, 8, (LogRecord){LOG_COLLECTIVE});
    call(&job, 0, 2, 8, (LogRecord){LOG_COLLECTIVE});
    call(&job, 0, 12, 12, (LogRecord){LOG_SEND, .peer = 1, .tag = 9});
    call(&job, 1, 8, 12, (LogRecord){LOG_RECEIVE, .peer = 0, .tag = 9});
    job.now[1] = 13;
    const Replay result = replay(&job);
    assert_int_equal(result.unmatched_count, 1);
    assert_near(result.scopes[0].chains.ideal, 3 + 4 + 1, 0);
    arena_free(&job.arena);
}

static void a_wait_goes_to_the_call_that_took_the_time(void **state) {
    (void)state;
    Job job = new_job(2, 1);
    call(&job, 0, 10, 10, (LogRecord){LOG_SEND, .peer = 1});
    add_at(&job, 1, 2, (LogRecord){LOG_ENTER, .call = SOME_CALL + 1});
    add_at(&job, 1, 11, (LogRecord){LOG_LEAVE});
    call(&job, 1, 11, 12, (LogRecord){LOG_RECEIVE, .peer = 0});
    const Replay result = replay(&job);
    assert_int_equal(result.waits.count, 1);
    assert_int_equal(result.waits.items[0].call, SOME_CALL + 1);
    assert_near(result.waits.items[0].wait_s, 8, 0);
    arena_free(&job.arena);
}

static void a_cut_ends_those_who_depend_on_it(void **state) {
    (void)state;
    Job job = new_job(2, 1);
    call(&job, 0, 3, 3, (LogRecord){LOG_COLLECTIVE});
    add_at(&job, 0, 4, (LogRecord){LOG_CUT});
    call(&job, 1, 1, 3, (LogRecord){LOG_COLLECTIVE});
    call(&job, 1, 5, 6, (LogRecord){LOG_COLLECTIVE});
    call(&job, 1, 50, 60, (LogRecord){LOG_COLLECTIVE});
    job.now[0] = 60;
    const Replay result = replay(&job);
    assert_true(result.is_cut);
    assert_int_equal(result.unmatched_count, 0);
    assert_near(result.reached_s[0], 4, 0);
    assert_near(result.scopes[0].chains.ideal, 5, 0);
    arena_free(&job.arena);
}

// The main thread is `main`, and its worker the next location.
static void parallel(Job *job, size_t main, uint64_t begin, uint64_t main_work, uint64_t worker_work) {
    const uint64_t end = begin + MAX_OF(main_work, worker_work);
    add_at(job, main, begin, (LogRecord){LOG_MOMENT});
    add(job, main, (LogRecord){LOG_RELEASE, .object = 1});
    add_at(job, main + 1, begin, (LogRecord){LOG_LEAVE});
    add(job, main + 1, (LogRecord){LOG_ACQUIRE, .object = 1});
    add_at(job, main + 1, begin + worker_work, (LogRecord){LOG_ENTER, .call = LOG_CALL_IDLE});
    add(job, main + 1, (LogRecord){LOG_RELEASE, .object = 2});
    add_at(job, main, begin + main_work, (LogRecord){LOG_ENTER, .call = LOG_CALL_IMPLICIT_BARRIER});
    add_at(job, main, end, (LogRecord){LOG_LEAVE});
    add(job, main, (LogRecord){LOG_ACQUIRE, LOG_LAST, .object = 2});
}

// Work of 4, 2 | 1, 1 and then 1, 2 | 3, 1, each phase a region that ends in MPI_Barrier.
static void a_hybrid_run_has_all_its_chains_in_each_region(void **state) {
    (void)state;
    static const uint64_t work[2][4] = {{4, 2, 1, 1}, {1, 2, 3, 1}}, edges[] = {0, 4, 7};
    Job job = new_job(2, 2);
    for (uint32_t phase = 0; phase < 2; phase++) {
        for (size_t main = 0; main < 4; main += 2) {
            add_at(&job, main, edges[phase], (LogRecord){LOG_REGION_BEGIN, .id = phase});
            parallel(&job, main, edges[phase], work[phase][main], work[phase][main + 1]);
            call(&job, main, job.now[main], edges[phase + 1], (LogRecord){LOG_COLLECTIVE});
            add_at(&job, main, edges[phase + 1], (LogRecord){LOG_REGION_END, .id = phase});
        }
    }
    const Replay result = replay(&job);
    const ReplayChains chains[] = {{6, 7, 7}, {4, 4, 4}, {3, 3, 3}};
    for (size_t i = 0; i < 3; i++)
        assert_memory_equal(&result.scopes[i].chains, &chains[i], sizeof *chains);
    assert_memory_equal(result.scopes[0].useful_s, ((double[]){5, 4, 4, 2}), 4 * sizeof(double));
    assert_memory_equal(result.path_s, ((double[]){0, 4, 0, 0, 0, 0, 0, 0, 3, 0, 0, 0}), 12 * sizeof(double));
    arena_free(&job.arena);
}

static void a_lock_passes_on_even_if_its_release_is_logged_late(void **state) {
    (void)state;
    Job job = new_job(1, 2);
    add_at(&job, 0, 0, (LogRecord){LOG_MOMENT});
    add(&job, 0, (LogRecord){LOG_ACQUIRE, LOG_EXCLUSIVE, .object = 5});
    add_at(&job, 1, 0, (LogRecord){LOG_ENTER, .call = LOG_CALL_CRITICAL});
    add_at(&job, 1, 100, (LogRecord){LOG_LEAVE});
    add(&job, 1, (LogRecord){LOG_ACQUIRE, LOG_EXCLUSIVE, .object = 5});
    add_at(&job, 0, 101, (LogRecord){LOG_ENTER, .call = LOG_CALL_BARRIER});
    add(&job, 0, (LogRecord){LOG_RELEASE, LOG_EXCLUSIVE, .object = 5});
    job.now[0] = 200;
    const Replay result = replay(&job);
    assert_near(result.scopes[0].chains.process_path, 200, 0);
    assert_int_equal(result.waits.count, 1);
    const ReplayWait *wait = result.waits.items;
    assert_true(wait->waiter == 1 && wait->cause == 0 && wait->call == LOG_CALL_CRITICAL && wait->wait_s == 100);
    arena_free(&job.arena);
}

static void a_pause_counts_for_nothing(void **state) {
    (void)state;
    Job job = new_job(2, 1);
    for (size_t rank = 0; rank < 2; rank++) {
        add_at(&job, rank, rank ? 1 : 4, (LogRecord){LOG_PAUSE});
        call(&job, rank, 10, 20, (LogRecord){LOG_COLLECTIVE});
        add_at(&job, rank, 30, (LogRecord){LOG_RESUME});
        job.now[rank] = rank ? 34 : 31;
    }
    const Replay result = replay(&job);
    assert_near(result.scopes[0].length_s[0], 5, 0);
    assert_near(result.scopes[0].chains.ideal, 5, 0);
    arena_free(&job.arena);
}

// Rank 2 sends first, though rank 1 is replayed first. Its second message, with a lower tag, is for a later receive.
static void an_untold_wildcard_gets_the_earliest_message_that_fits(void **state) {
    (void)state;
    Job job = new_job(3, 1);
    call(&job, 1, 50, 51, (LogRecord){LOG_SEND, .peer = 0, .tag = 8});
    call(&job, 2, 5, 6, (LogRecord){LOG_SEND, .peer = 0, .tag = LOG_TAG_NEIGHBOUR});
    call(&job, 2, 11, 12, (LogRecord){LOG_SEND, .peer = 0, .tag = 9});
    call(&job, 2, 32, 33, (LogRecord){LOG_SEND, .peer = 0, .tag = 3});
    call(&job, 0, 0, 0, (LogRecord){LOG_RECEIVE, .id = 1, .peer = LOG_ANY, .tag = LOG_ANY});
    call(&job, 0, 0, 0, (LogRecord){LOG_RECEIVE, .id = 2, .peer = 1, .tag = LOG_ANY});
    add_at(&job, 0, 0, (LogRecord){LOG_ENTER, .call = SOME_CALL});
    add_at(&job, 0, 15, (LogRecord){LOG_LEAVE});
    add(&job, 0, (LogRecord){LOG_DONE, LOG_UNTOLD, .id = 1, .peer = LOG_ANY, .tag = LOG_ANY});
    call(&job, 0, 115, 115, (LogRecord){LOG_RECEIVE, .peer = 2, .tag = 3});
    add(&job, 0, (LogRecord){LOG_DONE, LOG_UNTOLD, .id = 2, .peer = LOG_ANY, .tag = LOG_ANY});
    call(&job, 0, 115, 115, (LogRecord){LOG_RECEIVE, .peer = 2, .tag = LOG_TAG_NEIGHBOUR});
    const Replay result = replay(&job);
    assert_int_equal(result.unmatched_count, 0);
    assert_near(result.scopes[0].chains.ideal, 5 + 5 + 100, 0);
    arena_free(&job.arena);
}

// Rank 1 opens its window 1000 s after rank 0, which only the barrier shows. Each then sends before it receives.
static void a_send_waits_only_if_its_receive_was_posted_while_it_was_blocked(void **state) {
    (void)state;
    const LogRecord barrier = {LOG_COLLECTIVE};
    Job job = new_job(2, 1);
    call(&job, 0, 1, 1001, barrier);
    call(&job, 1, 1, 1, barrier);
    for (size_t rank = 0; rank < 2; rank++) {
        const uint64_t start = rank ? 0 : 1000;
        call(&job, rank, start + 1, start + 2, (LogRecord){LOG_SEND, .id = 4000, .peer = !rank});
        call(&job, rank, start + 10, start + 10, (LogRecord){LOG_RECEIVE, .peer = !rank});
    }
    call(&job, 0, 1010, 1031, (LogRecord){LOG_SEND, .id = 1 << 20, .peer = 1});
    call(&job, 1, 30, 31, (LogRecord){LOG_RECEIVE, .peer = 0});
    job.now[0] = 1036;
    const Replay result = replay(&job);
    assert_int_equal(result.unmatched_count, 0);
    assert_near(result.scopes[0].chains.ideal, 1 + 8 + 20 + 5, 0);
    assert_int_equal(result.waits.count, 1);
    const ReplayWait *wait = result.waits.items;
    assert_true(wait->waiter == 0 && wait->cause == 1 && wait->kind == WAIT_LATE_RECEIVER && wait->wait_s == 20);
    arena_free(&job.arena);
}

// The receive is posted early. Its process is back in MPI at 20, which a transfer that ends at 40 did not wait for.
static void a_send_waits_for_a_receiver_only_if_it_ends_soon_after_that_returns(void **state) {
    (void)state;
    for (uint64_t end = 21; end <= 40; end += 19) {
        Job job = new_job(2, 1);
        call(&job, 1, 0, 0, (LogRecord){LOG_RECEIVE, .id = 1, .peer = 0});
        call(&job, 0, 1, end, (LogRecord){LOG_SEND, .id = 1 << 20, .peer = 1});
        add_at(&job, 1, 20, (LogRecord){LOG_ENTER, .call = SOME_CALL});
        add_at(&job, 1, end, (LogRecord){LOG_LEAVE});
        add(&job, 1, (LogRecord){LOG_DONE, .id = 1});
        add_at(&job, 1, end + 5, (LogRecord){LOG_ENTER, .call = SOME_CALL}); // too late to matter
        job.now[0] = end + 10;
        assert_near(replay(&job).scopes[0].chains.ideal, end == 21 ? 20 + 10 : 20 + 5, 0);
        arena_free(&job.arena);
    }
}

// The first send ends unseen, and its handle goes to a small one, for which the long call cannot have waited.
static void a_name_belongs_to_its_latest_send(void **state) {
    (void)state;
    for (int is_reused = 0; is_reused < 2; is_reused++) {
        Job job = new_job(2, 1);
        const uint32_t name = log_name(7);
        call(&job, 0, 0, 0, (LogRecord){LOG_SEND, LOG_NAMED, .id = name, .peer = 1});
        call(&job, 0, 0, 0, (LogRecord){LOG_SEND, LOG_NAMED | LOG_BUFFERED, .id = name + !is_reused, .peer = 1});
        add_at(&job, 0, 0, (LogRecord){LOG_ENTER, .call = SOME_CALL});
        add_at(&job, 0, 21, (LogRecord){LOG_LEAVE});
        add(&job, 0, (LogRecord){LOG_DONE, .id = name});
        job.now[0] = 31;
        for (int i = 0; i < 2; i++)
            call(&job, 1, 20, 20, (LogRecord){LOG_RECEIVE, .peer = 0});
        assert_near(replay(&job).scopes[0].chains.ideal, is_reused ? 20 : 20 + 10, 0);
        arena_free(&job.arena);
    }
}

// 100 epochs of 10 s, in which the ranks work 6 s in turn. Each rank has lost other epochs.
static Replay replay_with_gaps(Job *job, bool has_early_send) {
    static const uint32_t gaps[2][2] = {{20, 40}, {35, 50}};
    for (size_t rank = 0; rank < 2; rank++) {
        for (uint64_t epoch = 0; epoch < 100; epoch++) {
            if (epoch == gaps[rank][0]) {
                add_at(job, rank, 10 * epoch, (LogRecord){LOG_CUT, LOG_GAP_BEGIN, .id = gaps[rank][1] - gaps[rank][0]});
                epoch = gaps[rank][1];
                add_at(job, rank, 10 * epoch, (LogRecord){LOG_CUT, LOG_GAP_END, .id = has_early_send && rank});
            }
            call(job, rank, 10 * epoch + (epoch % 2 == rank ? 6 : 0), 10 * epoch + 10,
                 (LogRecord){LOG_COLLECTIVE, .tag = LOG_MEETS_ALL});
        }
    }
    const Replay start = replay(job);
    assert_true(start.is_cut && start.has_gaps);
    assert_near(start.reached_s[0], 200, 0);
    return replay_run_windows(&(ReplaySource){job->processes, 2, 2, read_memory, job}, &job->arena);
}

static void windows_stand_for_the_gaps_unless_a_message_crosses_them(void **state) {
    (void)state;
    Job job = new_job(2, 1), crossed = new_job(2, 1);
    const Replay result = replay_with_gaps(&job, false);
    assert_int_equal(result.window_count, 2);
    assert_near(result.logged_s, 2 * (1000 - 310), 0);
    assert_near(result.scopes[0].length_s[1], 1000, 1e-9);
    assert_near(result.scopes[0].chains.ideal, 600, 1e-9);
    assert_int_equal(replay_with_gaps(&crossed, true).window_count, 0);
    arena_free(&job.arena);
    arena_free(&crossed.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_agree_with_the_model),
        cmocka_unit_test(damaged_logs_end),
        cmocka_unit_test(a_send_waits_for_a_receiver_only_if_it_ends_soon_after_that_returns),
        cmocka_unit_test(a_name_belongs_to_its_latest_send),
        cmocka_unit_test(a_send_waits_only_if_its_receive_was_posted_while_it_was_blocked),
        cmocka_unit_test(windows_stand_for_the_gaps_unless_a_message_crosses_them),
        cmocka_unit_test(an_untold_wildcard_gets_the_earliest_message_that_fits),
        cmocka_unit_test(a_receive_without_a_send_is_counted_and_spoils_nothing_else),
        cmocka_unit_test(a_wait_goes_to_the_call_that_took_the_time),
        cmocka_unit_test(a_cut_ends_those_who_depend_on_it),
        cmocka_unit_test(a_hybrid_run_has_all_its_chains_in_each_region),
        cmocka_unit_test(a_lock_passes_on_even_if_its_release_is_logged_late),
        cmocka_unit_test(a_pause_counts_for_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
