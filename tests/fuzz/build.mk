# make fuzz runs libFuzzer on every parser: T="name ..." chooses targets, SECONDS is the time of each, FUZZ_JOBS how
# many run at once, and CORPUS where their inputs are kept. The ordinary tests use `replay`, which needs no clang.

FUZZ_CC ?= clang
FUZZ_BUILD := build/fuzz
# pointer-overflow objects to `items + count` of an empty list, which is NULL + 0 and harmless with every compiler.
FUZZ_SANITIZERS := -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=pointer-overflow -fno-sanitize-recover=all
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out tests/fuzz/libfuzzer% %/replay.c,$(wildcard tests/fuzz/*.c)))
FUZZ_OBJECTS += $(BUILD)/obj/tests/fuzz/probe_kernel_files.o
FUZZ_LINK = $(LINK) -Wl,--wrap=queue_submit,--wrap=invoke_form,--wrap=launch_open,--wrap=spawn_run,--wrap=open64,--wrap=fopen64,--wrap=files_list
SECONDS ?= 300
CORPUS ?= $(FUZZ_BUILD)/corpus

.PHONY: fuzz fuzz-programs
test-programs: $(BUILD)/tests/fuzz/replay

# The probe's own object has no sanitizers.
$(BUILD)/obj/tests/fuzz/probe_kernel_files.o: collectors/spool/kernel_files.c $(BUILD)/config.mk
	@mkdir -p $(@D)
	$(call say,CC) $(COMPILE) -c $< -o $@

$(BUILD)/tests/fuzz/replay: $(BUILD)/obj/tests/fuzz/replay.o $(FUZZ_OBJECTS) $(BUILD)/libperfkin.a
	@mkdir -p $(@D)
	$(call say,LINK) $(FUZZ_LINK) $^ -o $@ $(LIBRARIES)

$(BUILD)/tests/fuzz/fuzzer: $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/fuzz/libfuzzer*.c)) \
		$(FUZZ_OBJECTS) $(BUILD)/libperfkin.a
	@mkdir -p $(@D)
	$(call say,LINK) $(FUZZ_LINK) -fsanitize=fuzzer -Wl,--wrap=sqlite3_exec,--wrap=sqlite3_prepare_v2,--wrap=dictionary_load \
		$^ -o $@ $(LIBRARIES)

fuzz-programs:
	@$(MAKE) --no-print-directory $(JOBS) BUILD=$(FUZZ_BUILD) CC='$(FUZZ_CC)' CFLAGS=-gline-tables-only \
		SANITIZERS='$(FUZZ_SANITIZERS)' $(FUZZ_BUILD)/tests/fuzz/fuzzer $(FUZZ_BUILD)/tests/fuzz/replay

fuzz: fuzz-programs test-programs
	@python3 tests/fuzz/campaign.py --programs $(FUZZ_BUILD)/tests/fuzz --corpus '$(CORPUS)' --seconds $(SECONDS) \
		$(if $(FUZZ_JOBS),--jobs $(FUZZ_JOBS)) $(T)
