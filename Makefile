# make            build build/perfkin and its probe; installs nothing
# make demo       set up, measure the examples and open the TUI
# make test       set up and run the tests; `make check` runs them without the set-up, T=PATTERN only some
# make compat     run the tests of harmlessness and of known answers under newer MPIs, which micromamba installs
# make bench      show the speed and memory targets beside their baselines
# make install    under PREFIX, and DESTDIR if set
# make dist       the source tarball of the last commit; `make portable` installs and tests it in many ways
# make lint       the linters and the type check; `make format` lays the code out
# WITHOUT="papi libdw" leaves out optional libraries; SANITIZE=1 builds in build/sanitize with ASan and UBSan.

PREFIX ?= /usr/local
# Only bash expands the tilde in `make PREFIX=~/.local`, and the module file needs an absolute path.
override PREFIX := $(shell p='$(subst ','\'',$(PREFIX))'; case $$p in ('~' | '~/'*) p=$$HOME$$(printf %s "$$p" | cut -c2-) ;; (/* | '') ;; (*) p=$$PWD/$$p ;; esac; printf %s "$$p")
$(if $(findstring ',$(PREFIX))$(findstring :,$(PREFIX)),$(error PREFIX cannot hold an apostrophe or a colon: $(PREFIX)))
CFLAGS ?= -O2 -g
BUILD ?= build$(if $(SANITIZE),/sanitize)
# The probe and other files that the program finds relative to itself.
LIBEXEC := $(BUILD)/lib/perfkin

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers
SANITIZERS := $(if $(SANITIZE),-Og -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
LANGUAGE = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. $(FOUND_CPPFLAGS) $(CPPFLAGS)
# Code that is loaded into users' programs takes COMPILE_PLAIN, since it cannot have the sanitizers' runtimes.
COMPILE_PLAIN = $(CC) $(LANGUAGE) $(WARNINGS) $(WERROR) $(CFLAGS) -pthread -MMD -MP
# The probe has UBSan's checks all the same, with a runtime of our own that the measured program cannot see.
PROBE_SANITIZER := $(if $(SANITIZE),-fsanitize=undefined -fno-sanitize-recover=all)
PROBE_SANITIZER_RUNTIME := $(if $(SANITIZE),$(BUILD)/obj/probe_sanitizer.o)
COMPILE = $(COMPILE_PLAIN) $(SANITIZERS)
LINK = $(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) -pthread
LIBRARIES = $(NCURSES_LIBS) $(SQLITE_LIBS) $(ZLIB_LIBS) $(EXPAT_LIBS) $(LIBDW_LIBS) $(JANSSON_LIBS) $(OTF2_LIBS) -ldl -lm $(LDLIBS)
say = $(if $(V),,@echo '  $(1) $@';)

SOURCES := $(shell find base store analysis collectors views tui -name '*.c' ! -path 'collectors/probe/*' ! -path 'collectors/plugins/*' | LC_ALL=C sort)
RULES := $(sort $(wildcard store/dictionary/rules/*.rules))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o) $(BUILD)/obj/dictionary_files.o
LIBRARY_OBJECTS := $(filter-out $(BUILD)/obj/tui/main.o,$(OBJECTS))

.PHONY: all clean install uninstall
.DELETE_ON_ERROR:
all: $(BUILD)/perfkin

OPTIONAL := papi libdw jansson otf2 cupti
$(if $(filter-out $(OPTIONAL) cmocka,$(WITHOUT)),$(error WITHOUT takes, between blanks, any of: $(OPTIONAL)))

# Looked for again whenever the settings or the installed headers change, and replaced only if the result does.
SETTINGS := $(shell { echo '$(CC) $(CPPFLAGS) $(LDFLAGS) $(WITHOUT) $(CUDA_HOME) $(CUDA_PATH)' "$$PKG_CONFIG_PATH $$CPATH $$LIBRARY_PATH"; \
	ls /usr/include /usr/local/include /usr/local/cuda; cat scripts/configure; } 2>/dev/null | cksum | tr ' ' -)
$(shell mkdir -p $(BUILD); [ "$$(cat $(BUILD)/settings 2>/dev/null)" = $(SETTINGS) ] || { \
	CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' LDFLAGS='$(LDFLAGS)' WITHOUT='$(WITHOUT)' CUDA_HOME='$(CUDA_HOME)' \
	scripts/configure >$(BUILD)/config.new; \
	cmp -s $(BUILD)/config.new $(BUILD)/config.mk || cp $(BUILD)/config.new $(BUILD)/config.mk; \
	echo $(SETTINGS) >$(BUILD)/settings; })
include $(BUILD)/config.mk

$(BUILD)/obj/%.o: %.c $(BUILD)/config.mk
	$(if $(MISSING),$(error perfkin needs the development files of: $(MISSING). `scripts/setup build` installs them))
	@mkdir -p $(@D)
	$(call say,CC) $(COMPILE) -c $< -o $@

$(BUILD)/dictionary_files.c: $(RULES) store/dictionary/rules store/dictionary/embed.sh
	$(call say,GEN) store/dictionary/embed.sh $(RULES) >$@

$(BUILD)/obj/dictionary_files.o: $(BUILD)/dictionary_files.c
	@mkdir -p $(@D)
	$(call say,CC) $(COMPILE) -c $< -o $@

$(BUILD)/libperfkin.a: $(LIBRARY_OBJECTS)
	$(call say,AR) rm -f $@ && $(AR) qcsT $@ $^

$(BUILD)/perfkin: $(OBJECTS)
	$(call say,LINK) $(LINK) $^ -o $@ $(LIBRARIES)

# Each part adds its products to `all`, and may add steps to `install` and `uninstall` with double-colon rules.
include $(wildcard collectors/*/build.mk examples/build.mk man/build.mk packaging/build.mk tests/build.mk tests/*/build.mk)

# Libraries are replaced, not overwritten, since running jobs have them mapped.
install:: all
	install -d '$(DESTDIR)$(PREFIX)/bin' '$(DESTDIR)$(PREFIX)/lib/perfkin'
	install -m 755 $(BUILD)/perfkin '$(DESTDIR)$(PREFIX)/bin/'
	cp -R --remove-destination $(LIBEXEC)/. '$(DESTDIR)$(PREFIX)/lib/perfkin/'
	chmod -R u+w,a+rX,go-w '$(DESTDIR)$(PREFIX)/lib/perfkin'

uninstall::
	rm -rf '$(DESTDIR)$(PREFIX)/bin/perfkin' '$(DESTDIR)$(PREFIX)/lib/perfkin'

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
