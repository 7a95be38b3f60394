# Programs whose samples are hard to name or to count. test_sample_names.py builds its variants of unit.c itself.
SAMPLES := $(BUILD)/tests/samples

$(SAMPLES)/shares: tests/samples/shares.c tests/samples/shares.h tests/programs/work.h
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(PROGRAM_FLAGS) $< -o $@ -ldl

test-programs: $(SAMPLES)/shares
