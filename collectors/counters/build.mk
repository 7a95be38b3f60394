# The counters' companions: the only library that is linked with PAPI, and the program that tries events.
$(BUILD)/obj/companions/%.o: companions/%.c $(BUILD)/config.mk
	@mkdir -p $(@D)
	$(call say,CC) $(COMPILE_PLAIN) -fPIC -fvisibility=hidden -c $< -o $@

$(COMPANIONS)/libperfkin-papi.so: $(BUILD)/obj/companions/papi.o
	@mkdir -p $(@D)
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -shared $^ -o $@ $(PAPI_LIBS)

$(COMPANIONS)/perfkin-survey: $(BUILD)/obj/companions/survey.o \
		$(BUILD)/obj/collectors/probe/kernel_files.o $(PROBE_SANITIZER_RUNTIME) \
		$(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out %/marked.c %/module.c %/useful.c,$(wildcard collectors/probe/counters/*.c)))
	@mkdir -p $(@D)
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@ -ldl

# One left by an earlier build would still be found.
$(if $(HAVE_PAPI),,$(shell rm -f $(COMPANIONS)/libperfkin-papi.so))
all: $(COMPANIONS)/perfkin-survey $(if $(HAVE_PAPI),$(COMPANIONS)/libperfkin-papi.so)
