// The processes that could go on but had better let others catch up, the earliest first.
#include "analysis/replay/engine.h"

void agenda_postpone(Engine *engine, Track *track, double until_s) {
    track->is_postponed = true;
    track->wake_s = until_s;
    if (track->is_on_agenda && track->listed_s <= until_s)
        return;
    track->is_on_agenda = true;
    track->listed_s = until_s;
    const AgendaItem item = {until_s, track};
    ARENA_PUSH(&engine->arena, &engine->agenda, item);
    AgendaItem *items = engine->agenda.items;
    size_t place = engine->agenda.count - 1;
    for (; place && item.real_s < items[(place - 1) / 2].real_s; place = (place - 1) / 2)
        items[place] = items[(place - 1) / 2];
    items[place] = item;
}

static AgendaItem take_first(Engine *engine) {
    AgendaItem *items = engine->agenda.items;
    const size_t count = --engine->agenda.count;
    const AgendaItem first = items[0], last = items[count];
    size_t place = 0;
    for (size_t child = 1; child < count; place = child, child = 2 * place + 1) {
        child += child + 1 < count && items[child + 1].real_s < items[child].real_s;
        if (last.real_s <= items[child].real_s)
            break;
        items[place] = items[child];
    }
    items[place] = last;
    return first;
}

// A process that was woken meanwhile has left an item that is too early, or one too many.
Track *agenda_next(Engine *engine) {
    while (engine->agenda.count) {
        const AgendaItem item = take_first(engine);
        Track *track = item.track;
        if (!track->is_on_agenda || item.real_s != track->listed_s)
            continue;
        track->is_on_agenda = false;
        if (track->is_postponed && item.real_s < track->wake_s) {
            agenda_postpone(engine, track, track->wake_s);
        } else if (track->is_postponed) {
            track->is_postponed = false;
            return track;
        }
    }
    return NULL;
}
