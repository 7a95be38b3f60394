#include "store/db/access.h"
#include "store/db/locks/locking.h"
#include "tui/cli/command.h"

static bool change_access(const Invocation *invocation, Error *error) {
    const Options *options = invocation->options;
    const char *directory = invocation->store_directory;
    if (options_given(options, "private"))
        return access_make_private(directory, error);
    if (!options_given(options, "share"))
        return true;
    Store *store = command_open_store(invocation, error); // so that store.db is the owner's
    const bool exists = store != NULL;
    store_close(store);
    return exists && access_share(directory, options_text(options, "share"), error);
}

static bool run_store(Invocation *invocation, Error *error) {
    const Options *options = invocation->options;
    const char *directory = invocation->store_directory;
    if (options->operands.count)
        return error_usage(error, "store takes no operands; name the directory with --store DIR");
    if (options_given(options, "share") && options_given(options, "private"))
        return error_usage(error, "--share cannot go with --private");
    if ((options_given(options, "unlock") && !access_unlock(directory, error)) ||
        (options_given(options, "locks") && !locking_choose(directory, options_is(options, "locks", "link"), error)) ||
        !change_access(invocation, error))
        return false;
    const StoreAccess found = access_of(directory, &invocation->arena);
    const char *users = found.is_exposed ? "open to other users"
                        : found.is_shared
                            ? arena_format(&invocation->arena, "shared with the group %s", found.group_name)
                            : "private";
    command_say(invocation, "%s is %s, and %s", directory, users, locking_describe(directory, &invocation->arena));
    if (found.holder)
        command_say(invocation, "%s holds the lock", found.holder);
    if (found.barrier)
        command_say(invocation, "the group cannot enter %s; let it, or move the store", found.barrier);
    return true;
}

const Command store_command = {
    .name = "store",
    .operands = "",
    .summary = "share the store with a group, or choose how it is locked",
    .manual = "Says who can use the store and how it is locked, after making any changes asked for. The choices are "
              "kept in the store and hold for all its users.\n\n"
              "A store is private until its owner shares it. Members of the group can then import, record, run jobs, "
              "and change or remove any run. They can read each other's later jobs, but not touch their files.\n\n"
              "Where file locks fail, or the mount shows that they hold on one host only, as with Lustre's localflock "
              "or NFS's nolock, the store takes up a link lock by itself. --locks link chooses it for any other "
              "reason. The lock of a process that has died on the same host is broken at once. One left on another "
              "host needs --unlock; make sure first that its holder is dead.",
    .options =
        (const Option[]){
            {"share", OPTION_TEXT, "GROUP", .help = "let the members of a Unix group read and write"},
            {"private", OPTION_FLAG, .help = "let nobody else in"},
            {"locks", OPTION_CHOICE, "system|link", .help = "use file locks, or a lock that needs none"},
            {"unlock", OPTION_FLAG, .help = "remove a link lock whose holder has died on another host"},
            {0},
        },
    .run = run_store,
};
