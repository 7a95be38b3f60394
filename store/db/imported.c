#include "store/imported.h"

#include "store/db/private.h"

int64_t imported_from(Store *store, const char *path, int64_t since) {
    return sql_scalar(&store->sql, sql_query(&store->sql,
                                             "SELECT max(id) FROM run CROSS JOIN attribute ON attribute.run = id"
                                             " WHERE removed IS NULL AND created >= ? AND key = 'file' AND value = ?",
                                             "it", since, path));
}

const bool *imported_gaps(Store *store, Arena *arena, int64_t run, size_t metric, size_t node_count) {
    bool *gaps = NULL;
    for (sqlite3_stmt *row =
             sql_query(&store->sql,
                       "SELECT node FROM metric CROSS JOIN summary ON summary.run = ?1 AND summary.metric = ?2 WHERE "
                       "metric.run = ?1 AND id = ?2"
                       " AND aggregation = 'sum' AND EXISTS (SELECT 1 FROM attribute WHERE run = ?1 AND key = 'file')"
                       " AND total IS NULL AND node >= 0 AND node < ?3",
                       "izz", run, metric, node_count);
         sql_next(&store->sql, row);) {
        gaps = gaps ? gaps : ARENA_NEW(arena, bool, node_count);
        gaps[sqlite3_column_int64(row, 0)] = true;
    }
    return gaps;
}
