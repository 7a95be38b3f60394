#include "collectors/spool/kernel_files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LINE_SIZE = PATH_MAX / 2 };

// Calls `take` with each line of a file, cut to a few kilobytes, until it returns false.
static void read_lines(const char *path, bool (*take)(const char *line, void *context), void *context) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    char input[1024], line[LINE_SIZE];
    size_t length = 0;
    bool wants_more = true;
    for (ssize_t count; wants_more && (count = read(file, input, sizeof input)) > 0;) {
        for (ssize_t i = 0; i < count && wants_more; i++) {
            if (input[i] == '\n') {
                line[length] = '\0';
                length = 0;
                wants_more = take(line, context);
            } else if (length + 1 < sizeof line) {
                line[length++] = input[i];
            }
        }
    }
    close(file);
}

static uint64_t hexadecimal(const char *text) {
    uint64_t value = 0;
    for (; (*text >= '0' && *text <= '9') || (*text >= 'a' && *text <= 'f'); text++)
        value = value << 4 | (uint64_t)(*text <= '9' ? *text - '0' : *text - 'a' + 10);
    return value;
}

static const char *next_field(const char *text) {
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

static int protection_of(const char *field) {
    int protection = 0;
    for (; *field && *field != ' '; field++)
        protection |= *field == 'r' ? PROT_READ : *field == 'w' ? PROT_WRITE : *field == 'x' ? PROT_EXEC : 0;
    return protection;
}

typedef struct {
    uint64_t address;
    KernelMappingTaker *take;
    void *context;
    uint64_t head, head_inode; // of the latest file whose start is mapped
} MappingSearch;

// A line of /proc/self/maps: start-end permissions offset device inode path
static bool take_mapping(const char *line, void *context) {
    static const char deleted[] = " (deleted)";
    MappingSearch *search = context;
    const char *dash = strchr(line, '-'), *permissions = next_field(line), *offset = next_field(permissions);
    const char *inode = next_field(next_field(offset));
    char path[LINE_SIZE];
    KernelMapping found = {hexadecimal(line), dash ? hexadecimal(dash + 1) : 0, hexadecimal(offset),
                           protection_of(permissions), path};
    kernel_files_parse_number(inode, &found.inode);
    if (!found.offset && found.protection & PROT_READ) {
        search->head = found.start;
        search->head_inode = found.inode;
    }
    if (search->address < found.start || search->address >= found.end)
        return true;
    const size_t length = (size_t)(stpcpy(path, next_field(inode)) - path), mark = sizeof deleted - 1;
    found.is_deleted = length > mark && strcmp(path + length - mark, deleted) == 0;
    if (found.is_deleted)
        path[length - mark] = '\0';
    if (found.inode && found.inode == search->head_inode)
        found.head = (const char *)(uintptr_t)search->head; // NOLINT(performance-no-int-to-ptr)
    search->take(&found, search->context);
    return false;
}

void kernel_files_find_mapping(uint64_t address, KernelMappingTaker *take, void *context) {
    read_lines("/proc/self/maps", take_mapping, &(MappingSearch){address, take, context});
}

static bool take_number(const char *line, void *context) {
    uint64_t number = 0;
    if (kernel_files_parse_number(line, &number) && number <= INT_MAX)
        *(int *)context = (int)number;
    return false;
}

int kernel_files_number(const char *path) {
    int number = -1;
    read_lines(path, take_number, &number);
    return number;
}

static bool starts_with(const char *line, const char *start) {
    return strncmp(line, start, strlen(start)) == 0;
}

typedef struct {
    const char *key;
    uint64_t number;
} FieldSearch;

static bool take_field(const char *line, void *context) {
    FieldSearch *search = context;
    if (!starts_with(line, search->key))
        return true;
    kernel_files_parse_number(line + strcspn(line, "0123456789"), &search->number);
    return false;
}

uint64_t kernel_files_field(const char *path, const char *key) {
    FieldSearch search = {key};
    read_lines(path, take_field, &search);
    return search.number;
}

static bool take_clock_source(const char *line, void *is_counter) {
    *(bool *)is_counter = strcmp(line, "tsc") == 0;
    return false;
}

bool kernel_files_clock_is_counter(void) {
    bool is_counter = false;
    read_lines("/sys/devices/system/clocksource/clocksource0/current_clocksource", take_clock_source, &is_counter);
    return is_counter;
}

// Cores of servers and of common boards, by implementer and part, under lscpu's names.
static const struct {
    uint64_t implementer, part;
    const char *name;
} arm_cores[] = {
    {0x41, 0xd03, "Cortex-A53"},
    {0x41, 0xd05, "Cortex-A55"},
    {0x41, 0xd07, "Cortex-A57"},
    {0x41, 0xd08, "Cortex-A72"},
    {0x41, 0xd0b, "Cortex-A76"},
    {0x41, 0xd0c, "Neoverse-N1"},
    {0x41, 0xd40, "Neoverse-V1"},
    {0x41, 0xd41, "Cortex-A78"},
    {0x41, 0xd42, "Cortex-A78AE"},
    {0x41, 0xd49, "Neoverse-N2"},
    {0x41, 0xd4f, "Neoverse-V2"},
    {0x41, 0xd84, "Neoverse-V3"},
    {0x41, 0xd85, "Cortex-X925"},
    {0x41, 0xd87, "Cortex-A725"},
    {0x41, 0xd8e, "Neoverse-N3"},
    {0x42, 0x516, "ThunderX2"},
    {0x43, 0x0a1, "ThunderX-88XX"},
    {0x43, 0x0af, "ThunderX2-99xx"},
    {0x46, 0x001, "A64FX"},
    {0x46, 0x003, "MONAKA"},
    {0x48, 0xd01, "TaiShan-v110"},
    {0x48, 0xd02, "TaiShan-v120"},
    {0x4e, 0x004, "Carmel"},
    {0x4e, 0x010, "Olympus"},
    {0x6d, 0xd49, "Azure-Cobalt-100"},
    {0xc0, 0xac3, "Ampere-1"},
    {0xc0, 0xac4, "Ampere-1a"},
};

enum { CORE_KIND_LIMIT = 8 };

typedef struct {
    char *text;
    size_t size;
    uint64_t implementer, kinds[CORE_KIND_LIMIT];
    size_t kind_count;
} KernelName;

static void add_arm_core(KernelName *name, uint64_t part) {
    const uint64_t kind = name->implementer << 12 | part;
    for (size_t i = 0; i < name->kind_count; i++)
        if (name->kinds[i] == kind)
            return;
    const size_t length = name->kind_count ? strlen(name->text) : 0;
    const char *separator = name->kind_count ? " + " : "";
    name->kinds[name->kind_count++] = kind;
    snprintf(name->text + length, name->size - length, "%sArm implementer 0x%02x, part 0x%03x", separator,
             (unsigned)name->implementer, (unsigned)part);
    for (size_t i = 0; i < sizeof arm_cores / sizeof *arm_cores; i++)
        if (arm_cores[i].implementer == name->implementer && arm_cores[i].part == part)
            snprintf(name->text + length, name->size - length, "%s%s", separator, arm_cores[i].name);
}

// x86 has a model name and POWER a cpu, and the first processor is enough. Arm has numbers, which differ between cores.
static bool take_processor(const char *line, void *context) {
    KernelName *name = context;
    const char *value = strstr(line, ": "), *number = strstr(line, ": 0x");
    if (number && starts_with(line, "CPU implementer"))
        name->implementer = hexadecimal(number + 4);
    else if (number && starts_with(line, "CPU part"))
        add_arm_core(name, hexadecimal(number + 4));
    else if (value && !name->kind_count && (starts_with(line, "model name") || starts_with(line, "cpu\t")))
        snprintf(name->text, name->size, "%s", value + 2);
    return name->kind_count ? name->kind_count < CORE_KIND_LIMIT : line[0] != '\0';
}

void kernel_files_name_processor(char *name, size_t size) {
    read_lines("/proc/cpuinfo", take_processor, &(KernelName){name, size});
}
