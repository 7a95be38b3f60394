// The target for what the probe reads of an executable or a library.
#include "collectors/spool/code_file.h"

#include <fcntl.h>

#include "tests/fuzz/fuzz.h"

void fuzz_code_file(const FuzzInput *input) {
    char start[CODE_FILE_HEAD_SIZE] = {0};
    memcpy(start, input->bytes, MIN_OF(input->size, sizeof start));
    SpoolOrigin origin = {0};
    code_file_find_build_id(start, &origin);
    FUZZ_REQUIRE(origin.build_id_size <= sizeof origin.build_id && fuzz_write("file", input->bytes, input->size));
    const int file = open("file", O_RDONLY | O_CLOEXEC);
    CodeFileHead head;
    const uint64_t size = code_file_plan_copy(file, &head, (uint64_t[2]){0});
    FUZZ_REQUIRE(!size || size == sizeof head + head.sections[1].sh_size + head.sections[2].sh_size);
    close(file);
}
