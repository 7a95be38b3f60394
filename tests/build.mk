# Tests, benchmarks and linters. A tests/*/build.mk adds what its tests need to `test-programs`.

UNIT_TESTS := $(if $(HAVE_CMOCKA),$(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c)))
JOBS := $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc 2>/dev/null || echo 1))

.PHONY: test check compat test-programs bench bench-programs lint format
.SECONDARY:
test-programs: all $(UNIT_TESTS)
bench-programs: all

$(BUILD)/obj/tests/%.o: WARNINGS := -Wall

$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/obj/tests/unit/support.o $(BUILD)/libperfkin.a
	@mkdir -p $(@D)
	$(call say,LINK) $(LINK) $^ -o $@ $(CMOCKA_LIBS) $(LIBRARIES)

test:
	@scripts/setup test
	@$(MAKE) --no-print-directory $(JOBS) check

check: test-programs
	@BUILD=$(BUILD) python3 tests/run.py $(T)

compat:
	+@BUILD=$(BUILD) PYTHONPATH=tests python3 tests/compat/run.py $(T)

bench:
	@scripts/setup bench
	@$(MAKE) --no-print-directory $(JOBS) bench-programs
	@status=0; for bench in tests/bench/bench_*$(T)*.py; do BUILD=$(BUILD) PYTHONPATH=tests python3 $$bench || status=1; \
	done; exit $$status

# F="a.c b.py" checks only those files.
lint format:
	@HAVE_CUPTI='$(HAVE_CUPTI)' LANGUAGE_FLAGS='$(LANGUAGE) $(CUPTI_FLAGS)' WARNING_FLAGS='$(WARNINGS)' CC='$(CC)' scripts/lint $@ $(F)
