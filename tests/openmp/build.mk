# OpenMP programs for the tests to measure, once for each compiler that is installed and has a runtime.
OPENMP := $(BUILD)/tests/programs/openmp
OPENMP_FLAGS = $(PROGRAM_FLAGS) -fopenmp -w
has_openmp = $(shell echo 'int main(void) { return 0; }' | $(1) -fopenmp -x c - -o /dev/null 2>/dev/null && echo yes)

define openmp_programs
$$(OPENMP)/$(1)/%: tests/openmp/%.c tests/programs/work.h
	@mkdir -p $$(@D)
	$$(call say,CC) $(1) $$(OPENMP_FLAGS) $$< -o $$@ -latomic

$$(OPENMP)/$(1)/hybrid: tests/openmp/known.c tests/programs/work.h
	@mkdir -p $$(@D)
	$$(call say,MPICC) OMPI_CC=$(1) mpicc.openmpi $$(OPENMP_FLAGS) -DWITH_MPI $$< -o $$@

test-programs: $$(if $$(and $$(filter check% test%,$$(MAKECMDGOALS)),$$(call has_openmp,$(1))), \
	$$(addprefix $$(OPENMP)/$(1)/,known constructs $$(if $$(shell command -v mpicc.openmpi),hybrid)) $(2))
endef
$(eval $(call openmp_programs,gcc,$(OPENMP)/static $(OPENMP)/libknown.so $(OPENMP)/libtool.so \
	$(if $(shell command -v gfortran),$(OPENMP)/fortran)))
$(eval $(call openmp_programs,clang))

$(OPENMP)/static: tests/openmp/known.c
	@mkdir -p $(@D)
	$(call say,CC) gcc $(OPENMP_FLAGS) $< $$(gcc -print-file-name=libgomp.a) -ldl -o $@

$(OPENMP)/lib%.so: tests/openmp/%.c
	@mkdir -p $(@D)
	$(call say,CC) gcc $(OPENMP_FLAGS) -shared -fPIC $< -o $@

$(OPENMP)/fortran: tests/openmp/fortran.f90
	@mkdir -p $(@D)
	$(call say,FC) gfortran -O1 -g -fopenmp -w $< -o $@

# The ways in which workers wait for each other without OpenMP or MPI.
$(OPENMP)/gates: tests/openmp/gates.c tests/programs/work.h
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(PROGRAM_FLAGS) $< -o $@

$(OPENMP)/gates_mpi_%: tests/openmp/gates.c tests/programs/work.h
	$(call say,MPICC) $(call link_mpi,$*,-DWITH_MPI)

$(OPENMP)/gates_cpp: tests/openmp/gates.cpp
	@mkdir -p $(@D)
	$(call say,CXX) g++ -std=c++20 -O1 -pthread -w $< -o $@

$(OPENMP)/gates_rust: tests/openmp/gates.rs
	@mkdir -p $(@D)
	$(call say,RUSTC) MAKEFLAGS= rustc --edition 2021 $< -o $@

has_barrier = $(shell echo | g++ -std=c++20 -include barrier -E -x c++ - >/dev/null 2>&1 && echo yes)
has_rust = $(shell rustc --version 2>/dev/null)

test-programs: $(OPENMP)/gates $(if $(filter check% test%,$(MAKECMDGOALS)), \
	$(if $(has_barrier),$(OPENMP)/gates_cpp) $(if $(has_rust),$(OPENMP)/gates_rust) \
	$(foreach mpi,openmpi mpich,$(if $(shell command -v mpicc.$(mpi)),$(OPENMP)/gates_mpi_$(mpi))))
