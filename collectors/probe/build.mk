# The preloaded probe: every .c file below this directory, linked against libc alone.
# A short process pays mostly for page faults, so what it needs lies together: the wrappers come last, and small
# variables are sorted away from the large arrays.
PROBE_WRAPPERS := collectors/probe/mpi/wrappers.c collectors/probe/openmp/gomp.c
PROBE_SOURCES := $(filter-out $(PROBE_WRAPPERS),$(shell find collectors/probe -name '*.c' | LC_ALL=C sort)) collectors/spool/kernel_files.c
PROBE_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(PROBE_SOURCES) $(PROBE_WRAPPERS))

$(BUILD)/obj/probe_sanitizer.o: tests/probe_sanitizer.c $(BUILD)/config.mk
	@mkdir -p $(@D)
	$(call say,CC) $(COMPILE_PLAIN) -fno-lto -fPIC -fvisibility=hidden -c $< -o $@

$(PROBE_OBJECTS): $(BUILD)/obj/%.o: %.c $(BUILD)/config.mk $(PROBE_SANITIZER_RUNTIME)
	@mkdir -p $(@D)
	$(call say,CC) $(COMPILE_PLAIN) $(PROBE_SANITIZER) -include collectors/probe/old_glibc.h \
		-fno-lto -fPIC -fvisibility=hidden -fdata-sections -c $< -o $@

# The versions that the probe defines, for functions that it wraps under one version only.
$(BUILD)/obj/probe.versions: collectors/probe/old_glibc.h collectors/probe/build.mk $(BUILD)/config.mk
	@mkdir -p $(@D)
	$(call say,CPP) echo 'OLD_GLIBC { local: wrapper_*; }; "GLIBC_2.3.2" {}; "GLIBC_2.15" {};' | $(CC) -E -P -imacros $< - | tr -d '"' > $@

# Bound at load time, since a signal handler must not enter the dynamic linker.
$(LIBEXEC)/libperfkin-probe.so: $(BUILD)/obj/probe.versions $(PROBE_OBJECTS) $(PROBE_SANITIZER_RUNTIME)
	@mkdir -p $(@D)
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,defs,-z,now,-z,noseparate-code,--sort-section=alignment \
		-Wl,--version-script=$< $(filter %.o,$^) -o $@ -Wl,--no-as-needed -pthread -ldl

all: $(LIBEXEC)/libperfkin-probe.so

# The markers' headers, which lie beside the program as they do once installed.
MARKER_HEADERS := perfkin.h perfkin.f90

$(BUILD)/include/%: collectors/probe/include/%
	@mkdir -p $(@D)
	$(call say,COPY) cp $< $@

all: $(addprefix $(BUILD)/include/,$(MARKER_HEADERS))

install:: all
	install -d '$(DESTDIR)$(PREFIX)/include'
	install -m 644 $(addprefix $(BUILD)/include/,$(MARKER_HEADERS)) '$(DESTDIR)$(PREFIX)/include/'

uninstall::
	for header in $(MARKER_HEADERS); do rm -f '$(DESTDIR)$(PREFIX)/include/'$$header; done
