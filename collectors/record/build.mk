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

$(COMPANIONS)/signal-witness: companions/witness.c
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(LANGUAGE) $(WARNINGS) $(WERROR) $(CFLAGS) $(LDFLAGS) $< -o $@

all: $(COMPANIONS)/signal-witness
