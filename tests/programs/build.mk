# Programs for the tests to measure, built into $(PROGRAMS)/: those in mpi/ once for each MPI that is installed.
PROGRAMS := $(BUILD)/tests/programs
PROGRAM_FLAGS := -std=c11 -D_GNU_SOURCE -O1 -g -pthread -I.
installed = $(shell command -v $(1) 2>/dev/null)

$(PROGRAMS)/%: tests/programs/plain/%.c tests/programs/work.h
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(PROGRAM_FLAGS) $< -o $@ -ldl

$(PROGRAMS)/flags: tests/programs/sleeps.h

$(PROGRAMS)/lib%.so: tests/programs/preload/%.c
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(PROGRAM_FLAGS) -shared -fPIC $< -o $@

test-programs: $(patsubst tests/programs/plain/%.c,$(PROGRAMS)/%,$(wildcard tests/programs/plain/*.c))
test-programs: $(patsubst tests/programs/preload/%.c,$(PROGRAMS)/lib%.so,$(wildcard tests/programs/preload/*.c))

$(PROGRAMS)/plugin_host_pg: tests/programs/plain/plugin_host.c
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(PROGRAM_FLAGS) -pg $< -o $@ -ldl

test-programs: $(PROGRAMS)/plugin_host_pg

# $(call link_mpi,NAME,MORE). For an MPI without an mpicc.NAME, MPI_FLAGS_NAME has its header and library.
link_mpi = mkdir -p $(@D) && $(if $(MPI_FLAGS_$(1)),$(CC),mpicc.$(1)) $(PROGRAM_FLAGS) -Wno-stringop-overflow -Wno-stringop-overread \
	$(filter %.c,$^) -o $@ $(2) $(MPI_FLAGS_$(1)) -ldl

define mpi_programs
$$(PROGRAMS)/$(1)/%: tests/programs/mpi/%.c tests/programs/work.h
	$$(call say,MPICC) $$(call link_mpi,$(1))

$$(PROGRAMS)/$(1)/polling: tests/programs/sleeps.h
$$(PROGRAMS)/$(1)/symbols: collectors/spool/mpi_functions.def

$$(PROGRAMS)/$(1)/symbols_fixed: tests/programs/mpi/symbols.c collectors/spool/mpi_functions.def
	$$(call say,MPICC) $$(call link_mpi,$(1),-fno-pie -no-pie -z now)

$$(PROGRAMS)/$(1)/libphases.so: tests/programs/mpi/phases.c
	$$(call say,MPICC) $$(call link_mpi,$(1),-shared -fPIC)

$$(PROGRAMS)/$(1)/phases_with_layer: tests/programs/mpi/phases.c tests/programs/preload/layer.c
	$$(call say,MPICC) $$(call link_mpi,$(1))

$$(PROGRAMS)/$(1)/phases_on_layer: tests/programs/mpi/phases.c $$(PROGRAMS)/liblayer.so
	$$(call say,MPICC) $$(call link_mpi,$(1),-L$$(PROGRAMS) -llayer -Xlinker -rpath='$$$$ORIGIN/..')

.PHONY: $(1)-programs
$(1)-programs: $$(patsubst tests/programs/mpi/%.c,$$(PROGRAMS)/$(1)/%,$$(wildcard tests/programs/mpi/*.c))
$(1)-programs: $$(addprefix $$(PROGRAMS)/$(1)/,symbols_fixed libphases.so phases_with_layer phases_on_layer)

$$(PROGRAMS)/$(1)/binding_%: tests/programs/mpi/binding.F90
	@mkdir -p $$(@D)
	$$(call say,MPIF90) mpif90.$(1) -DBINDING_$$* -w $$< -o $$@

ifneq ($(call installed,mpicc.$(1)),)
test-programs: $(1)-programs
endif
ifneq ($(and $(call installed,mpif90.$(1)),$(call installed,gfortran)),)
test-programs: $$(addprefix $$(PROGRAMS)/$(1)/binding_,mpif mpi f08)
endif
endef
$(foreach mpi,openmpi mpich $(MORE_MPIS),$(eval $(call mpi_programs,$(mpi))))
