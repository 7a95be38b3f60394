# The program of tests/views/test_planted.py, for each MPI that is installed.
$(BUILD)/tests/programs/%/planted: tests/planted/planted.c tests/programs/work.h
	$(call say,MPICC) $(call link_mpi,$*,-fopenmp)

test-programs: $(foreach mpi,openmpi mpich,$(if $(shell command -v mpicc.$(mpi)),$(BUILD)/tests/programs/$(mpi)/planted))
