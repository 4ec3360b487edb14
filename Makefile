# Builds ./agenttop. Each folder may add rules of its own in a build.mk.

BUILD ?= build/release
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla
ALL_CPPFLAGS = -I. -D_GNU_SOURCE $(CPPFLAGS)
# libev's watcher macros cast between structs that share their first members.
ALL_CFLAGS = -std=gnu11 -fno-strict-aliasing $(WARNINGS) $(CFLAGS)
LIBS := -Wl,--as-needed -lncursesw -ltinfo -lseccomp -lcjson -lev

# Sources in a folder named helper/ belong to a helper executable, which its build.mk links.
SOURCES := $(sort $(shell find core sessions tui -name '*.c'))
HELPER_SOURCES := $(foreach source,$(SOURCES),$(if $(findstring /helper/,$(source)),$(source)))
LIBRARY_SOURCES := $(filter-out tui/main.c $(HELPER_SOURCES),$(SOURCES))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

LIBRARY := $(BUILD)/libagenttop.a
PROGRAM := $(BUILD)/bin/agenttop
LIBEXEC := $(BUILD)/libexec/agenttop
HELPERS :=

.PHONY: all clean
all:

include $(shell find core sessions tui -name build.mk)

all: agenttop $(HELPERS)

agenttop: $(PROGRAM)
	cp -f $< $@

$(PROGRAM): $(call objects,tui/main.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES))
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(LIBRARY)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

clean:
	rm -rf build agenttop

.SECONDARY:
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
