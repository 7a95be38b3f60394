# The only library that is linked with PAPI, and the program that tries events.
$(BUILD)/obj/collectors/plugins/%.o: collectors/plugins/%.c $(BUILD)/config.mk
	@mkdir -p $(@D)
	$(call say,CC) $(COMPILE_PLAIN) -fPIC -fvisibility=hidden -c $< -o $@

$(LIBEXEC)/libperfkin-papi.so: $(BUILD)/obj/collectors/plugins/papi.o
	@mkdir -p $(@D)
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -shared $^ -o $@ $(PAPI_LIBS)

$(LIBEXEC)/perfkin-survey: $(BUILD)/obj/collectors/plugins/survey.o \
		$(BUILD)/obj/collectors/spool/kernel_files.o $(PROBE_SANITIZER_RUNTIME) \
		$(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out %/marked.c %/module.c %/useful.c,$(wildcard collectors/probe/counters/*.c)))
	@mkdir -p $(@D)
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@ -ldl

# One left by an earlier build would still be found.
$(if $(HAVE_PAPI),,$(shell rm -f $(LIBEXEC)/libperfkin-papi.so))
all: $(LIBEXEC)/perfkin-survey $(if $(HAVE_PAPI),$(LIBEXEC)/libperfkin-papi.so)

# The only library that is linked with CUPTI. LD_LIBRARY_PATH goes before the toolkit that it was built with.
$(LIBEXEC)/libperfkin-cupti.so: collectors/plugins/cupti.c $(wildcard collectors/probe/gpu/*.h) $(BUILD)/config.mk
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(LANGUAGE) $(CUPTI_FLAGS) $(WARNINGS) $(WERROR) $(CFLAGS) $(LDFLAGS) -shared -fPIC \
		-fvisibility=hidden $< -o $@ $(CUPTI_LIBS)

# One left by an earlier build would still be found.
$(if $(HAVE_CUPTI),,$(shell rm -f $(LIBEXEC)/libperfkin-cupti.so))
all: $(if $(HAVE_CUPTI),$(LIBEXEC)/libperfkin-cupti.so)

$(LIBEXEC)/libperfkin-tool.so: collectors/plugins/tool.c collectors/spool/tool.h
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(LANGUAGE) $(WARNINGS) $(WERROR) $(CFLAGS) $(LDFLAGS) -shared -fPIC $< -o $@

$(LIBEXEC)/signal-witness: collectors/plugins/witness.c
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(LANGUAGE) $(WARNINGS) $(WERROR) $(CFLAGS) $(LDFLAGS) $< -o $@

all: $(LIBEXEC)/libperfkin-tool.so $(LIBEXEC)/signal-witness
