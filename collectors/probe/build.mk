# The preloaded probe: every .c file below this directory, linked against libc alone.
PROBE_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(shell find collectors/probe -name '*.c' | LC_ALL=C sort))

$(BUILD)/obj/collectors/probe/%.o: collectors/probe/%.c $(BUILD)/config.mk
	@mkdir -p $(@D)
	$(call say,CC) $(COMPILE_PLAIN) -fPIC -fvisibility=hidden -c $< -o $@

# Bound at load time, since a signal handler must not enter the dynamic linker.
$(COMPANIONS)/libperfkin-probe.so: $(PROBE_OBJECTS)
	@mkdir -p $(@D)
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread -Wl,-z,defs,-z,now,--as-needed $^ -o $@ -ldl -lrt

$(COMPANIONS)/libperfkin-tool.so: companions/tool.c collectors/probe/loader/tool.h
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(LANGUAGE) $(WARNINGS) $(WERROR) $(CFLAGS) $(LDFLAGS) -shared -fPIC $< -o $@

all: $(COMPANIONS)/libperfkin-probe.so $(COMPANIONS)/libperfkin-tool.so
