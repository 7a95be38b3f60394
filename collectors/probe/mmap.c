// The probe's own mmap and munmap, which no other library sees. UCX and Open MPI patch the C library's to watch memory.
// A wrapper or a sample that called those would spin forever on a patch in progress, or wait for its own thread's lock.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/probe/loader/library.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
    return library_pointer(
        (uintptr_t)syscall(SYS_mmap, address, size, (long)protection, (long)flags, (long)file, offset));
}

int munmap(void *address, size_t size) {
    return (int)syscall(SYS_munmap, address, size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
