// Included before every file of the probe, so that it loads on glibc 2.28 wherever it was built. These functions got a
// new version when they moved into libc.so; the first one is still there. They are weak, since an old glibc has them in
// libraries that the program may not load; see loader/next.c. tests/record/test_harmless.py checks the list.
#pragma once

#if defined(__x86_64__)
#define OLD_GLIBC "GLIBC_2.2.5"
#define OLD_GLIBC_DLADDR1 "GLIBC_2.3.3"
#elif defined(__riscv)
#define OLD_GLIBC "GLIBC_2.27"
#define OLD_GLIBC_DLADDR1 OLD_GLIBC
#else // 64-bit Arm and POWER
#define OLD_GLIBC "GLIBC_2.17"
#define OLD_GLIBC_DLADDR1 OLD_GLIBC
#endif

// Makes an export stand in for one version alone. On x86-64, old programs and references without a version get
// an earlier function that behaves otherwise. build.mk lists these versions.
#ifdef __x86_64__
#define OLD_GLIBC_SINCE(name, version) __asm__(".symver " #name ", " #name "@GLIBC_" version);
#else
#define OLD_GLIBC_SINCE(name, version)
#endif

#define OLD_GLIBC_PIN(name) __asm__(".weak " #name "\n.symver " #name ", " #name "@" OLD_GLIBC);
OLD_GLIBC_PIN(dlerror)
OLD_GLIBC_PIN(dlopen)
OLD_GLIBC_PIN(dlsym)
OLD_GLIBC_PIN(pthread_detach)
OLD_GLIBC_PIN(pthread_getcpuclockid)
OLD_GLIBC_PIN(pthread_key_create)
OLD_GLIBC_PIN(pthread_setspecific)
OLD_GLIBC_PIN(pthread_sigmask)
OLD_GLIBC_PIN(pthread_spin_init)
__asm__(".weak dladdr1\n.symver dladdr1, dladdr1@" OLD_GLIBC_DLADDR1);
