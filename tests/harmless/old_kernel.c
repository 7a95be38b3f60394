// Has the kernel pass for that of RHEL 8, whose CPU timers may fire inside a system call.
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

int uname(struct utsname *name) {
    const int result = (int)syscall(SYS_uname, name);
    strcpy(name->release, "4.18.0-553.el8_10.x86_64");
    return result;
}
