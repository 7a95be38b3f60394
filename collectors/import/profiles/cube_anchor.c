#include "collectors/import/profiles/cube_anchor.h"

#include <expat.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/map.h"
#include "base/mix.h"
#include "base/number.h"
#include "base/task.h"
#include "base/text.h"
#include "store/sink.h"

enum { CHUNK_BYTES = 64 * 1024, DEPTH_LIMIT = 1000000, SYSTEM_DEPTH_LIMIT = 64, GZIP_WINDOW = MAX_WBITS + 16 };
enum { TAG_LIMIT = 4 * 1024 * 1024 };

typedef enum {
    IN_DOCUMENT,
    IN_CUBE,
    IN_METRICS,
    IN_METRIC,
    IN_PROGRAM,
    IN_REGION,
    IN_CNODE,
    IN_SYSTEM,
    IN_PLACE,
    IN_PROCESS,
    IN_LOCATION,
    IN_ATTRIBUTE,
    IN_FIELD,
    IN_SKIPPED,
} Element;

// What is read, by where it stands. Syntax 4.0 has machine, node, process and thread.
static const struct {
    const char *name;
    Element parent, element;
} grammar[] = {
    {"cnode", IN_CNODE, IN_CNODE},           {"cnode", IN_PROGRAM, IN_CNODE},
    {"region", IN_PROGRAM, IN_REGION},       {"cube", IN_DOCUMENT, IN_CUBE},
    {"attr", IN_CUBE, IN_ATTRIBUTE},         {"metrics", IN_CUBE, IN_METRICS},
    {"program", IN_CUBE, IN_PROGRAM},        {"system", IN_CUBE, IN_SYSTEM},
    {"metric", IN_METRICS, IN_METRIC},       {"metric", IN_METRIC, IN_METRIC},
    {"systemtreenode", IN_SYSTEM, IN_PLACE}, {"systemtreenode", IN_PLACE, IN_PLACE},
    {"machine", IN_SYSTEM, IN_PLACE},        {"node", IN_PLACE, IN_PLACE},
    {"locationgroup", IN_PLACE, IN_PROCESS}, {"process", IN_PLACE, IN_PROCESS},
    {"location", IN_PROCESS, IN_LOCATION},   {"thread", IN_PROCESS, IN_LOCATION},
};

typedef struct {
    Element element;
    size_t index;     // of its metric, region, node or location
    const char *host; // of a place, and of all within it
    int rank;         // of a process
} OpenElement;

typedef struct {
    XML_Parser parser;
    CubeAnchor *anchor;
    Arena *arena;
    Error *error;
    bool has_failed;
    LIST(OpenElement) open;
    size_t system_depth;
    size_t unreported; // bytes since expat last found something: it holds an unfinished tag whole
    Buffer text;
    LIST(int64_t) region_ids, location_ids;
} CubeXml;

static void fail(CubeXml *reader, const char *problem) {
    if (!reader->has_failed)
        error_raise(reader->error, ERROR_FAILED, "anchor.xml, line %lu: %s; the file is damaged, so copy it again",
                    (unsigned long)XML_GetCurrentLineNumber(reader->parser), problem);
    reader->has_failed = true;
    XML_StopParser(reader->parser, XML_FALSE);
}

static void limit(CubeXml *reader, size_t count, size_t most, const char *what) {
    if (count <= most || reader->has_failed)
        return;
    fail(reader, "");
    error_raise(reader->error, ERROR_FAILED, "anchor.xml has more than the limit of %zu %s", most, what);
}

static const char *attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (text_equal_nocase(attributes[0], name))
            return attributes[1];
    return "";
}

static int64_t natural(CubeXml *reader, const char *text, const char *what, int64_t most) {
    int64_t value = 0;
    if (number_parse_integer(text, &value) && value >= 0 && value <= most)
        return value;
    fail(reader, arena_format(reader->arena, "'%.20s' is no valid %s", text, what));
    return 0;
}

static int64_t id_of(CubeXml *reader, const char **attributes, const char *name) {
    return natural(reader, attribute(attributes, name), name, UINT32_MAX);
}

static size_t open_metric(CubeXml *reader, const OpenElement *parent, const char **attributes) {
    CubeAnchor *anchor = reader->anchor;
    ARENA_PUSH(reader->arena, &anchor->metrics,
               (CubeMetric){id_of(reader, attributes, "id"), parent->element == IN_METRIC ? parent->index : NO_INDEX,
                            "", arena_text(reader->arena, attribute(attributes, "type")), "", ""});
    limit(reader, anchor->metrics.count, SINK_METRIC_LIMIT, "metrics");
    return anchor->metrics.count - 1;
}

static size_t open_region(CubeXml *reader, const char **attributes) {
    CubeAnchor *anchor = reader->anchor;
    int64_t line = 0;
    if (!number_parse_integer(attribute(attributes, "begin"), &line))
        line = 0;
    LIST_PUSH(&reader->region_ids, id_of(reader, attributes, "id"));
    ARENA_PUSH(
        reader->arena, &anchor->regions,
        (Region){"", NULL, "", arena_text(reader->arena, attribute(attributes, "mod")), (int)CLAMP(line, 0, INT_MAX)});
    limit(reader, anchor->regions.count, SINK_NODE_LIMIT, "regions");
    return anchor->regions.count - 1;
}

// The node holds its region's id until all regions are known.
static size_t open_node(CubeXml *reader, const OpenElement *parent, const char **attributes) {
    CubeAnchor *anchor = reader->anchor;
    ARENA_PUSH(
        reader->arena, &anchor->nodes,
        (Node){parent->element == IN_CNODE ? parent->index : NO_INDEX, (size_t)id_of(reader, attributes, "calleeId")});
    limit(reader, anchor->nodes.count, SINK_NODE_LIMIT, "call paths");
    return anchor->nodes.count - 1;
}

static size_t open_location(CubeXml *reader, const OpenElement *process, const char **attributes) {
    CubeAnchor *anchor = reader->anchor;
    LIST_PUSH(&reader->location_ids, id_of(reader, attributes, "Id"));
    ARENA_PUSH(reader->arena, &anchor->locations, (Location){process->rank, 0, "thread", process->host, -1});
    limit(reader, anchor->locations.count, SINK_LOCATION_LIMIT, "locations");
    return anchor->locations.count - 1;
}

static Element element_named(Element parent, const char *name) {
    for (size_t i = 0; i < COUNT_OF(grammar); i++)
        if (grammar[i].parent == parent && text_equal(grammar[i].name, name))
            return grammar[i].element;
    const bool has_fields = parent == IN_METRIC || parent == IN_REGION || parent == IN_PLACE || parent == IN_PROCESS ||
                            parent == IN_LOCATION;
    return has_fields ? IN_FIELD : IN_SKIPPED;
}

static void XMLCALL open_element(void *context, const char *name, const char **attributes) {
    CubeXml *reader = context;
    reader->unreported = 0;
    const OpenElement parent = reader->open.items[reader->open.count - 1];
    OpenElement open = parent;
    open.element = element_named(parent.element, name);
    if (parent.element == IN_DOCUMENT && open.element != IN_CUBE)
        fail(reader, "its root element is not cube");
    if (open.element == IN_METRIC)
        open.index = open_metric(reader, &parent, attributes);
    else if (open.element == IN_REGION)
        open.index = open_region(reader, attributes);
    else if (open.element == IN_CNODE)
        open.index = open_node(reader, &parent, attributes);
    else if (open.element == IN_LOCATION)
        open.index = open_location(reader, &parent, attributes);
    else if (open.element == IN_PLACE)
        limit(reader, ++reader->system_depth, SYSTEM_DEPTH_LIMIT, "levels in its system tree");
    else if (open.element == IN_FIELD)
        buffer_truncate(&reader->text, 0);
    else if (open.element == IN_ATTRIBUTE && text_equal(attribute(attributes, "key"), "CLUSTERING"))
        reader->anchor->is_clustered = text_equal(attribute(attributes, "value"), "ON");
    else if (open.element == IN_ATTRIBUTE && text_equal(attribute(attributes, "key"), "Creator") &&
             !*reader->anchor->creator)
        reader->anchor->creator = arena_text(reader->arena, attribute(attributes, "value"));
    LIST_PUSH(&reader->open, open);
    limit(reader, reader->open.count, DEPTH_LIMIT, "nested elements");
}

static void XMLCALL add_text(void *context, const char *text, int length) {
    CubeXml *reader = context;
    reader->unreported = 0;
    if (reader->open.items[reader->open.count - 1].element != IN_FIELD)
        return;
    buffer_add_bytes(&reader->text, text, (size_t)length);
    limit(reader, reader->text.length, SINK_TEXT_LIMIT, "bytes in one text");
}

static void set_metric_field(CubeXml *reader, CubeMetric *metric, const char *name, const char *text) {
    if (text_equal(name, "uniq_name") || (text_equal(name, "disp_name") && !*metric->name))
        metric->name = arena_text(reader->arena, text);
    else if (text_equal(name, "dtype"))
        metric->value_type = arena_text(reader->arena, text);
    else if (text_equal(name, "uom"))
        metric->unit = arena_text(reader->arena, text);
}

static void set_region_field(CubeXml *reader, Region *region, const char *name, const char *text) {
    // Score-P 1.3 has no paradigm element, and keeps the word in descr.
    const bool is_old_paradigm =
        !region->paradigm && text_equal(name, "descr") && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz-_")];
    if (text_equal(name, "name"))
        region->name = arena_text(reader->arena, text);
    else if (text_equal(name, "paradigm") || is_old_paradigm)
        region->paradigm = text_equal(text, "unknown") ? "" : arena_text(reader->arena, text);
    else if (text_equal(name, "role"))
        region->role = text_equal(text, "unknown") ? "" : arena_text(reader->arena, text);
}

// Score-P writes "machine daint" and "node nid00690". A "nodecard 2" is only unique with the places around it.
static void name_place(CubeXml *reader, OpenElement *place, const char *name) {
    if (reader->system_depth == 1)
        reader->anchor->machine = arena_format(reader->arena, "%.200s", name + (text_starts(name, "machine ") ? 8 : 0));
    else if (text_starts(name, "node "))
        place->host = arena_format(reader->arena, "%.200s", name + strlen("node "));
    else
        place->host = arena_format(reader->arena, "%s%s%.200s", place[-1].host, *place[-1].host ? "/" : "", name);
}

static void set_location_field(CubeXml *reader, Location *location, const char *name, const char *text) {
    if (text_equal(name, "rank"))
        location->thread = (int)natural(reader, text, "thread number", INT_MAX - 1);
    else if (text_equal(name, "type") && !text_has_nocase(text, "thread"))
        location->kind = text_has_nocase(text, "metric") ? "metric" : "device";
}

static void XMLCALL close_element(void *context, const char *name) {
    CubeXml *reader = context;
    if (reader->has_failed)
        return;
    reader->unreported = 0;
    const Element closed = reader->open.items[--reader->open.count].element;
    reader->system_depth -= closed == IN_PLACE;
    if (closed != IN_FIELD)
        return;
    OpenElement *owner = &reader->open.items[reader->open.count - 1];
    const char *text = reader->text.length ? text_trim(reader->text.bytes) : "";
    if (owner->element == IN_METRIC)
        set_metric_field(reader, &reader->anchor->metrics.items[owner->index], name, text);
    else if (owner->element == IN_REGION)
        set_region_field(reader, &reader->anchor->regions.items[owner->index], name, text);
    else if (owner->element == IN_LOCATION)
        set_location_field(reader, &reader->anchor->locations.items[owner->index], name, text);
    else if (owner->element == IN_PLACE && text_equal(name, "name"))
        name_place(reader, owner, text);
    else if (owner->element == IN_PROCESS && text_equal(name, "rank"))
        owner->rank = (int)natural(reader, text, "rank", INT_MAX - 1);
}

// Cube writes none, and its entities could expand without bound.
static void XMLCALL refuse_doctype(void *context, const char *name, const char *system, const char *public, int inner) {
    (void)name, (void)system, (void)public, (void)inner;
    fail(context, "it has a document type declaration");
}

static bool parse(CubeXml *reader, const unsigned char *bytes, size_t size, bool is_last) {
    reader->unreported += size;
    if (XML_Parse(reader->parser, (const char *)bytes, (int)size, is_last) != XML_STATUS_OK)
        fail(reader, XML_ErrorString(XML_GetErrorCode(reader->parser)));
    limit(reader, reader->unreported, TAG_LIMIT, "bytes in one tag");
    return !reader->has_failed && task_check(reader->error);
}

static bool parse_gzip(CubeXml *reader, const TarMember *member, z_stream *stream, bool *has_ended) {
    do {
        unsigned char plain[CHUNK_BYTES];
        stream->next_out = plain;
        stream->avail_out = sizeof plain;
        const int status = inflate(stream, Z_NO_FLUSH);
        stream->next_out = NULL;
        *has_ended = status == Z_STREAM_END;
        if (status != Z_OK && status != Z_BUF_ERROR && !*has_ended)
            return tar_damaged(member, "has bad gzip data", reader->error);
        if (!input_check_unpacked(stream->total_in, stream->total_out, reader->error))
            return error_context(reader->error, "anchor.xml");
        if (!parse(reader, plain, sizeof plain - stream->avail_out, false))
            return false;
    } while (stream->avail_out == 0 && !*has_ended);
    return true;
}

static bool parse_member(CubeXml *reader, const TarMember *member) {
    z_stream stream = {0};
    if (inflateInit2(&stream, GZIP_WINDOW) != Z_OK)
        memory_exhausted();
    unsigned char chunk[CHUNK_BYTES];
    bool ok = true, is_gzip = false, has_ended = false;
    for (uint64_t at = 0; ok && !has_ended && at < member->size; at += sizeof chunk) {
        const size_t size = (size_t)MIN_OF(member->size - at, sizeof chunk);
        ok = tar_read(member, at, chunk, size, reader->error);
        is_gzip |= ok && at == 0 && size > 1 && chunk[0] == 0x1f && chunk[1] == 0x8b;
        stream.next_in = chunk;
        stream.avail_in = (uInt)size;
        ok = ok && (is_gzip ? parse_gzip(reader, member, &stream, &has_ended) : parse(reader, chunk, size, false));
    }
    inflateEnd(&stream);
    if (ok && is_gzip && !has_ended)
        return tar_damaged(member, "has truncated gzip data", reader->error);
    return ok && parse(reader, NULL, 0, true);
}

static bool resolve_regions(CubeXml *reader, const TarMember *member, Map *by_id) {
    CubeAnchor *anchor = reader->anchor;
    if (anchor->regions.count == 0 || anchor->nodes.count == 0)
        return error_set(reader->error, "anchor.xml has no call tree; check that the measurement recorded something");
    for (size_t i = 0; i < anchor->regions.count; i++)
        map_set(by_id, mix(0, (uint64_t)reader->region_ids.items[i]), &anchor->regions.items[i]);
    if (by_id->count < anchor->regions.count)
        return tar_damaged(member, "gives two regions one id", reader->error);
    for (Node *node = anchor->nodes.items; node < anchor->nodes.items + anchor->nodes.count; node++) {
        const Region *found = map_get(by_id, mix(0, node->region));
        if (!found)
            return tar_damaged(member, "calls a region that it does not define", reader->error);
        node->region = (size_t)(found - anchor->regions.items);
    }
    return true;
}

// Column k of a row is the location whose Id is k, wherever that stands in the document.
static bool order_locations(CubeXml *reader, const TarMember *member) {
    const size_t count = reader->location_ids.count;
    Location *ordered = ARENA_NEW(reader->arena, Location, count);
    for (size_t i = 0; i < count; i++) {
        const size_t id = (size_t)reader->location_ids.items[i];
        if (id >= count || ordered[id].kind)
            return tar_damaged(member, "does not number its locations 0, 1, 2, ...", reader->error);
        ordered[id] = reader->anchor->locations.items[i];
    }
    reader->anchor->locations.items = ordered;
    reader->anchor->locations.capacity = count;
    return count > 0 || tar_damaged(member, "has no locations", reader->error);
}

bool cube_anchor_read(CubeAnchor *anchor, const TarMember *member, Arena *arena, Error *error) {
    *anchor = (CubeAnchor){.machine = "", .creator = ""};
    CubeXml reader = {XML_ParserCreate(NULL), anchor, arena, error};
    if (!reader.parser)
        memory_exhausted();
    LIST_PUSH(&reader.open, (OpenElement){IN_DOCUMENT, NO_INDEX, ""});
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, open_element, close_element);
    XML_SetCharacterDataHandler(reader.parser, add_text);
    XML_SetStartDoctypeDeclHandler(reader.parser, refuse_doctype);
    Map regions = {0};
    const bool ok =
        parse_member(&reader, member) && resolve_regions(&reader, member, &regions) && order_locations(&reader, member);
    XML_ParserFree(reader.parser);
    buffer_free(&reader.text);
    free(regions.slots);
    free(reader.open.items);
    free(reader.region_ids.items);
    free(reader.location_ids.items);
    return ok;
}
