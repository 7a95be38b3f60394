#include "tests/unit/support.h"

#include "collectors/spool/log_packing.h"

enum { COUNT = 3000 };

static void records_come_back_however_the_bytes_arrive(void **state) {
    (void)state;
    static LogRecord records[COUNT], back[COUNT];
    static uint8_t packed[2 + COUNT * LOG_PACKED_MOST];
    for (uint64_t round = 0, seed = 6; round < 50; round++) {
        uint64_t ticks = 0;
        for (size_t i = 0; i < COUNT; i++) {
            LogRecord *record = &records[i];
            *record =
                (LogRecord){(uint8_t)random_below(&seed, LOG_KIND_COUNT), .comm = (uint16_t)random_below(&seed, round),
                            .id = random_below(&seed, 3) ? 0 : (uint32_t)(1ULL << random_below(&seed, 32))};
            ticks += (1ULL << random_below(&seed, 36)) - 1;
            record->ticks = record->kind <= LOG_LAST_TIMED ? ticks : random_below(&seed, 2);
        }
        size_t size = log_pack(records, COUNT / 3, packed), count = 0;
        size += log_pack(records + COUNT / 3, COUNT - COUNT / 3, packed + size);
        LogTable table;
        for (const uint8_t *at = packed; at < packed + size;) {
            const size_t wanted = random_below(&seed, 60), arrived = MIN_OF(wanted, (size_t)(packed + size - at));
            count += log_unpack(&table, &at, at + arrived, back + count, 1 + random_below(&seed, 9));
        }
        assert_int_equal(count, COUNT);
        assert_memory_equal(back, records, sizeof records);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(records_come_back_however_the_bytes_arrive)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
