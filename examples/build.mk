# The example programs, and the demo that measures them. MPICC chooses the MPI; DEMO passes options to the demo.

MPICC ?= mpicc
MPICC_PATH := $(realpath $(shell command -v $(firstword $(MPICC))))
EXAMPLES_DIRECTORY := $(LIBEXEC)/examples
# Not CFLAGS: valgrind cannot run what -march=native may give, and older ones cannot read clang's DWARF 5.
EXAMPLE_CFLAGS ?= -O2 -gdwarf-4
# Evaluated only when an example is built. Without OpenMP the examples run on one thread.
EXAMPLE_OPENMP = $(shell echo 'int main(void) { return 0; }' | $(CC) -fopenmp -x c - -o $(BUILD)/openmp.$$$$ 2>/dev/null \
	&& echo -fopenmp || echo -Wno-unknown-pragmas; rm -f $(BUILD)/openmp.$$$$)
EXAMPLE_FLAGS = -std=c11 -D_GNU_SOURCE -I. $(WARNINGS) $(WERROR) $(EXAMPLE_CFLAGS)

THREADED_EXAMPLES := $(addprefix $(EXAMPLES_DIRECTORY)/,lj md spmv cg triad primes faults)
MPI_EXAMPLES := $(addprefix $(EXAMPLES_DIRECTORY)/,splits stencil primes flame faults)
EXAMPLES := $(filter-out $(if $(MPICC_PATH),,$(MPI_EXAMPLES)), \
	$(sort $(THREADED_EXAMPLES) $(MPI_EXAMPLES) $(EXAMPLES_DIRECTORY)/sort))

.PHONY: examples examples-if-possible demo
examples: $(EXAMPLES)

# Another MPI, as after `module swap`, means building again.
$(shell [ "$$(cat $(BUILD)/mpicc 2>/dev/null)" = '$(MPICC) $(MPICC_PATH)' ] || echo '$(MPICC) $(MPICC_PATH)' >$(BUILD)/mpicc)
$(MPI_EXAMPLES): $(BUILD)/mpicc

$(EXAMPLES): collectors/probe/include/perfkin.h
$(EXAMPLES_DIRECTORY)/lj $(EXAMPLES_DIRECTORY)/md: examples/common/particles.c
$(EXAMPLES_DIRECTORY)/spmv $(EXAMPLES_DIRECTORY)/cg: examples/common/sparse.c
$(EXAMPLES): $(EXAMPLES_DIRECTORY)/%: examples/%.c examples/common/example.c $(wildcard examples/common/*.h)
	@mkdir -p $(@D)
	$(call say,CC) $(if $(filter $@,$(MPI_EXAMPLES)),$(MPICC),$(CC)) $(EXAMPLE_FLAGS) \
		$(if $(filter $@,$(THREADED_EXAMPLES)),$(EXAMPLE_OPENMP)) $(filter %.c,$^) -o $@ -lm

# A broken mpicc must stop neither an installation nor the rest of the demo.
examples-if-possible:
	@$(MAKE) --no-print-directory -s -k examples || echo 'Some examples cannot be built here; the demo goes without them.' >&2

test-programs: examples
install:: examples-if-possible

demo:
	@scripts/setup demo
	@$(MAKE) --no-print-directory $(JOBS) all examples-if-possible
	@$(BUILD)/perfkin demo --store $(BUILD)/demo $(DEMO)
