// Marked regions: each thread keeps exact totals for the tree of its paths, and logs the edges for the replay.
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "collectors/probe/markers/markers.h"
#include "collectors/spool/log_buffer.h"

enum { BUCKET_COUNT = 256, LOGGED_NAME_LIMIT = 4096 };

typedef struct RegionPath RegionPath;
struct RegionPath {
    RegionPath *parent, *next_in_bucket;
    MarkingPath *record;
    uint32_t number, log_id;
};

typedef struct {
    MarkingThread *record;
    RegionPath *open;
    size_t skipped; // how deep the thread is inside regions that had no room
    uint32_t path_count;
    RegionPath *buckets[BUCKET_COUNT];
} Tree;

typedef struct {
    const char *text;
    size_t length;
} RegionName;

static Tree *trees[PROBE_THREAD_LIMIT];
static const LogRegionName *logged_names[LOGGED_NAME_LIMIT];
static uint32_t logged_count;
static bool is_used;
static pthread_spinlock_t names_lock;

uint32_t regions_log_id(const char *name) {
    pthread_spin_lock(&names_lock);
    uint32_t id = 0;
    while (id < logged_count && strcmp(logged_names[id]->name, name) != 0)
        id++;
    if (id == logged_count && id < LOGGED_NAME_LIMIT) {
        LogRegionName *entry = probe_spool_add(LOG_SECTION_REGION_NAME, NULL, sizeof *entry + strlen(name) + 1);
        if (entry) {
            entry->id = id;
            memcpy(entry->name, name, strlen(name));
            logged_names[logged_count++] = entry;
        }
    }
    id = id < logged_count ? id : REGIONS_NO_ID;
    pthread_spin_unlock(&names_lock);
    return id;
}

static void *allocate(size_t size) {
    const int saved_errno = errno;
    void *memory = calloc(1, size);
    errno = saved_errno;
    return memory;
}

static Tree *tree_of(const ProbeThread *thread) {
    if (!thread || trees[thread->index])
        return thread ? trees[thread->index] : NULL;
    MarkingThread *record = probe_spool_add(MARKING_THREAD, thread, sizeof *record);
    Tree *tree = record ? allocate(sizeof *tree) : NULL;
    if (!tree)
        return NULL;
    tree->record = record;
    is_used = true;
    __atomic_store_n(&trees[thread->index], tree, __ATOMIC_RELEASE);
    return tree;
}

static RegionName name_of(const char *text, size_t longest) {
    return (RegionName){text ? text : "",
                        text ? strnlen(text, longest < MARKING_NAME_LIMIT ? longest : MARKING_NAME_LIMIT) : 0};
}

static RegionName name_of_path(const RegionPath *path) {
    return name_of(path->record->name, MARKING_NAME_LIMIT);
}

static bool is_named(const RegionPath *path, RegionName name) {
    return strncmp(path->record->name, name.text, name.length) == 0 && !path->record->name[name.length];
}

static void add_fault(Tree *tree, MarkingFaultKind kind, RegionName name) {
    MarkingFault *fault = &tree->record->faults[kind];
    if (!fault->count++)
        memcpy(fault->first_name, name.text, name.length);
}

// The child of the open path that has this name; NULL if there is no room for another.
static RegionPath *child_named(Tree *tree, const ProbeThread *thread, RegionName name) {
    const uint32_t parent = tree->record->open_path;
    uint32_t hash = parent;
    for (size_t i = 0; i < name.length; i++)
        hash = hash * 31 + (unsigned char)name.text[i];
    RegionPath **bucket = &tree->buckets[hash % BUCKET_COUNT];
    for (RegionPath *path = *bucket; path; path = path->next_in_bucket)
        if (path->parent == tree->open && is_named(path, name))
            return path;
    RegionPath *path = tree->path_count < MARKING_PATH_LIMIT ? allocate(sizeof *path) : NULL;
    MarkingPath *record = path ? probe_spool_add(MARKING_PATH, thread, sizeof *record + name.length + 1) : NULL;
    if (!record) {
        free(path);
        return NULL;
    }
    record->parent = parent;
    memcpy(record->name, name.text, name.length);
    *path = (RegionPath){tree->open, *bucket, record, ++tree->path_count, regions_log_id(record->name)};
    return *bucket = path;
}

// Enters a child of the open path, or leaves for its parent.
static void move_to(Tree *tree, ProbeThread *thread, RegionPath *path, LogKind edge) {
    const uint32_t id = (edge == LOG_REGION_BEGIN ? path : tree->open)->log_id;
    if (probe_has_marker_hooks)
        probe_notify_marker(thread, tree->record->open_path, path ? path->number : 0);
    const MarkingTime now = markers_now(thread);
    if (tree->open)
        markers_add(&tree->open->record->time, tree->record->since, now);
    tree->record->since = now;
    tree->record->open_path = path ? path->number : 0;
    __atomic_store_n(&tree->open, path, __ATOMIC_RELEASE);
    if (id != REGIONS_NO_ID)
        markers_log(thread, edge, id, now.elapsed);
}

void regions_begin(const char *text, size_t longest) {
    ProbeThread *thread = markers_thread();
    Tree *tree = tree_of(thread);
    if (!tree)
        return;
    RegionName name = name_of(text, longest);
    if (!name.length)
        name = name_of("(unnamed)", MARKING_NAME_LIMIT);
    RegionPath *path = tree->skipped ? NULL : child_named(tree, thread, name);
    if (!path) {
        add_fault(tree, MARKING_TOO_MANY, name);
        tree->skipped++;
        return;
    }
    path->record->visits++;
    move_to(tree, thread, path, LOG_REGION_BEGIN);
}

static void close_inside(Tree *tree, ProbeThread *thread, const RegionPath *outer) {
    while (tree->open != outer) {
        add_fault(tree, MARKING_NOT_ENDED, name_of_path(tree->open));
        move_to(tree, thread, tree->open->parent, LOG_REGION_END);
    }
}

void regions_end(const char *text, size_t longest) {
    ProbeThread *thread = markers_thread();
    Tree *tree = tree_of(thread);
    if (!tree)
        return;
    if (tree->skipped) {
        tree->skipped--;
        return;
    }
    const RegionName name = name_of(text, longest);
    const RegionPath *path = tree->open;
    while (path && name.length && !is_named(path, name))
        path = path->parent;
    if (!path) {
        add_fault(tree, MARKING_NOT_BEGUN, name);
        return;
    }
    close_inside(tree, thread, path);
    move_to(tree, thread, path->parent, LOG_REGION_END);
}

// Workers may add to the main thread's region all at once.
static void add_shared(double *total, double amount) { // NOLINT(readability-non-const-parameter)
    double seen = 0, sum = amount;
    while (amount > 0 && !__atomic_compare_exchange(total, &seen, &sum, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        sum = seen + amount;
}

static bool is_count(double amount) {
    return amount >= 0 && amount < 1e100;
}

void regions_add_work(double fp64, double fp32, double bytes) {
    Tree *tree = tree_of(markers_thread());
    if (!tree)
        return;
    const Tree *main_tree = __atomic_load_n(&trees[0], __ATOMIC_ACQUIRE);
    const RegionPath *path =
        tree->open || !main_tree ? tree->open : __atomic_load_n(&main_tree->open, __ATOMIC_ACQUIRE);
    if (!is_count(fp64) || !is_count(fp32) || !is_count(bytes)) {
        add_fault(tree, MARKING_BAD_WORK, path ? name_of_path(path) : name_of("(no region)", MARKING_NAME_LIMIT));
        return;
    }
    double *work = path ? path->record->work : tree->record->work;
    add_shared(&work[MARKING_FP64], fp64);
    add_shared(&work[MARKING_FP32], fp32);
    add_shared(&work[MARKING_BYTES], bytes);
}

bool regions_is_inside(const ProbeThread *thread) {
    return trees[thread->index] && trees[thread->index]->record->open_path;
}

// A forked child leaves its parent's trees allocated, since freeing them would copy their pages.
static bool start_process(void) {
    if (is_used)
        memset((void *)trees, 0, sizeof trees);
    is_used = false;
    logged_count = 0;
    return pthread_spin_init(&names_lock, PTHREAD_PROCESS_PRIVATE) == 0;
}

static void end_thread(ProbeThread *thread) {
    Tree *tree = is_used ? trees[thread->index] : NULL;
    if (!tree)
        return;
    tree->skipped = 0;
    close_inside(tree, thread, NULL);
}

const ProbeModule regions_module = {.name = "regions", .process_start = start_process, .thread_end = end_thread};
