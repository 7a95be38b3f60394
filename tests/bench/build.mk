# The programs of bench_probe.py, for each MPI that is installed.
define bench_mpi_programs
$$(BUILD)/tests/bench/$(1)/libbare.so: tests/bench/programs/bare.c tests/bench/programs/calls.h
	@mkdir -p $$(@D)
	$$(call say,MPICC) mpicc.$(1) -std=c11 -D_GNU_SOURCE -I. $$(CFLAGS) -shared -fPIC $$< -o $$@

$$(BUILD)/tests/bench/$(1)/calls: tests/bench/programs/calls.c $$(BUILD)/tests/bench/$(1)/libbare.so
	$$(call say,MPICC) mpicc.$(1) -std=c11 -D_GNU_SOURCE -I. $$(CFLAGS) -Wno-stringop-overflow $$< -o $$@ -L$$(@D) -lbare -ldl \
		-Wl,-rpath,'$$$$ORIGIN'

ifneq ($(shell command -v mpicc.$(1) 2>/dev/null),)
bench-programs: $$(BUILD)/tests/bench/$(1)/calls
endif
endef
$(foreach mpi,openmpi mpich,$(eval $(call bench_mpi_programs,$(mpi))))

$(BUILD)/tests/bench/writes: tests/bench/programs/writes.c tests/programs/work.h
	@mkdir -p $(@D)
	$(call say,CC) $(CC) -std=c11 -D_GNU_SOURCE -I. $(CFLAGS) $< -o $@

bench-programs: $(BUILD)/tests/bench/writes

$(BUILD)/tests/bench/fine.%: tests/bench/programs/fine.c
	@mkdir -p $(@D)
	$(call say,CC) $* -std=c11 -O2 -fopenmp $< -o $@

bench-programs: $(BUILD)/tests/bench/fine.gcc $(if $(wildcard /usr/lib/llvm-*/lib/libomp.so),$(BUILD)/tests/bench/fine.clang)

# The program of tests/bench/bench_replay.py.
$(BUILD)/tests/bench/replay: $(BUILD)/obj/tests/bench/replay.o $(BUILD)/libperfkin.a
	@mkdir -p $(@D)
	$(call say,LINK) $(LINK) $^ -o $@ $(LIBRARIES)

bench-programs: $(BUILD)/tests/bench/replay
