# Awkward programs for the differential suite. Each takes the name of a case.
HARMLESS := $(BUILD)/tests/harmless
HARMLESS_FLAGS = $(PROGRAM_FLAGS) -w

$(HARMLESS)/%: tests/harmless/%.c tests/harmless/cases.h tests/programs/work.h
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(HARMLESS_FLAGS) $< -o $@ -ldl -lrt

$(HARMLESS)/sleeps: tests/programs/sleeps.h
$(HARMLESS)/strict: HARMLESS_FLAGS = -std=c11 -O1

$(HARMLESS)/threads.%: tests/harmless/threads.c tests/harmless/cases.h tests/programs/work.h
	@mkdir -p $(@D)
	$(call say,CC) $* $(HARMLESS_FLAGS) -fopenmp $< -o $@ -ldl

$(HARMLESS)/libold_kernel.so: tests/harmless/old_kernel.c
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(HARMLESS_FLAGS) -shared -fPIC $< -o $@

test-programs: $(addprefix $(HARMLESS)/,signals sleeps waits stacks processes strict libold_kernel.so threads.gcc)
test-programs: $(if $(wildcard /usr/lib/llvm-*/lib/libomp.so),$(HARMLESS)/threads.clang)
