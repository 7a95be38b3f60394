// A program is a list of cases, of which its first argument chooses one. With none it prints their names.
#pragma once

#include <stdio.h>
#include <string.h>

#include "tests/programs/work.h"

typedef struct {
    const char *name;
    void (*run)(void);
} Case;

#define CASE(name)                                                                                                     \
    { #name, name }
#define CASES(...)                                                                                                     \
    int main(int argc, char **argv) {                                                                                  \
        static const Case cases[] = {__VA_ARGS__};                                                                     \
        setvbuf(stdout, NULL, _IOLBF, 0);                                                                              \
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {                                                    \
            if (argc < 2)                                                                                              \
                puts(cases[i].name);                                                                                   \
            else if (strcmp(argv[1], cases[i].name) == 0)                                                              \
                cases[i].run();                                                                                        \
        }                                                                                                              \
        return 0;                                                                                                      \
    }
