# The trace writer of tests/imports/test_otf2.py.
$(BUILD)/tests/otf2/write: $(BUILD)/obj/tests/otf2/write.o
	@mkdir -p $(@D)
	$(call say,LINK) $(LINK) $^ -o $@ $(OTF2_LIBS)

test-programs: $(if $(HAVE_OTF2),$(BUILD)/tests/otf2/write)
