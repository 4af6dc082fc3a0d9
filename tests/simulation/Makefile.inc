# The delivery protocol in a simulated world, and its model for spin.

check_PROGRAMS += tests/simulation/simulate
tests_simulation_simulate_SOURCES = \
	tests/simulation/consumer.c \
	tests/simulation/courier.c \
	tests/simulation/faults.c \
	tests/simulation/group.c \
	tests/simulation/main.c \
	tests/simulation/process.c \
	tests/simulation/simulation.h \
	tests/simulation/states.c \
	tests/simulation/tables.c \
	tests/simulation/topics.c \
	tests/simulation/world.c \
	tests/simulation/world.h
tests_simulation_simulate_CPPFLAGS = $(CORE_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_simulation_simulate_LDADD = core/libdelivery.la $(LIBS_FOR_TESTS)

EXTRA_DIST += tests/model/check tests/model/delivery.pml
