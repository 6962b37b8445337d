# Builds the supervisor, the probe and their unit tests.

HARNESS_PACKAGES := glib-2.0 yaml-0.1 jansson sqlite3 libpng libdw libelf
PROBE_FLAGS = -std=c11 -D_GNU_SOURCE -Iharness -DGILROY_VERSION='"$(VERSION)"' $(WARNINGS)
# GLib warns of any call that is newer than the oldest release we build with.
GLIB_FLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0)) \
	-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_56 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_56
# util/object.c reaches every typed list as a list of void pointers.
HARNESS_FLAGS = $(PROBE_FLAGS) $(GLIB_FLAGS) -fno-strict-aliasing
HARNESS_LIBS = $(shell pkg-config --libs $(HARNESS_PACKAGES)) -liberty -ldl -lm -pthread
HARNESS_SOURCES := $(filter-out harness/cli/main.c harness/probe/% harness/bench/%,$(wildcard harness/*/*.c))
HARNESS_OBJECTS := $(HARNESS_SOURCES:%.c=$(BUILD)/%.o)
PROBE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard harness/probe/*/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard harness/tests/unit/test_*.c))

$(BUILD)/harness/%.o: harness/%.c | packages
	@mkdir -p $(@D)
	$(SAY) CC $<
	$(QUIET)$(CC) $(HARNESS_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/libharness.a: $(HARNESS_OBJECTS)
	$(QUIET)rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/gilroy: $(BUILD)/harness/cli/main.o $(BUILD)/libharness.a
	$(SAY) LD $@
	$(QUIET)$(CC) $(LDFLAGS) -o $@ $^ $(HARNESS_LIBS)

# The probe replaces malloc in other programs, so it is never built with a sanitizer.
$(BUILD)/harness/probe/%.o: harness/probe/%.c | packages
	@mkdir -p $(@D)
	$(SAY) CC $<
	$(QUIET)$(CC) $(PROBE_FLAGS) $(filter-out -fsanitize% -fno-sanitize%,$(CFLAGS)) -U_FORTIFY_SOURCE -fPIC \
		-fvisibility=hidden -ftls-model=initial-exec -fasynchronous-unwind-tables -fno-plt -MMD -MP -c -o $@ $<

$(BUILD)/libgilroy-probe.so: $(PROBE_OBJECTS)
	$(SAY) LD $@
	$(QUIET)$(CC) $(filter-out -fsanitize% -fno-sanitize%,$(LDFLAGS)) -shared -static-libgcc \
		-Wl,-z,now,-z,defs,--exclude-libs,ALL,--as-needed,--wrap=dl_iterate_phdr -o $@ $^ -ldl -pthread

# Trials find the pytest plugin here, in a folder that holds nothing else.
$(BUILD)/python/gilroy: $(wildcard harness/python/gilroy/*.py)
	$(QUIET)rm -rf $@ && mkdir -p $@ && cp $^ $@

$(UNIT_TESTS): %: %.o $(BUILD)/harness/tests/unit/unit.o $(BUILD)/libharness.a
	$(SAY) LD $@
	$(QUIET)$(CC) $(LDFLAGS) -o $@ $^ $(HARNESS_LIBS) $(shell pkg-config --libs check)

.PHONY: harness test-unit
harness: $(BUILD)/gilroy $(BUILD)/libgilroy-probe.so $(BUILD)/python/gilroy

test-unit: $(UNIT_TESTS) ## Run the harness's unit tests
	@status=0; for test in $^; do $$test || status=1; done; exit $$status

-include $(wildcard $(BUILD)/harness/*/*.d $(BUILD)/harness/probe/*/*.d $(BUILD)/harness/tests/*/*.d)
