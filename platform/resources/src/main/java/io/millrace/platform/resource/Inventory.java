package io.millrace.platform.resource;

import io.fabric8.generator.annotation.Required;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The objects that a unit has applied, or is about to, in Flux's form. */
public record Inventory(@Required List<Entry> entries) {

    /** {@code id} is {@code namespace_name_group_Kind}, and {@code v} the API version. */
    public record Entry(@Required String id, @Required String v) {}

    private static final Pattern ID = Pattern.compile("([^_]*)_(.+)_([^_]*)_([^_]+)");

    public Inventory {
        entries = Specs.orEmpty(entries);
    }

    /** Of two ids for one object, the later stands. */
    public static Inventory of(Collection<ObjectId> objects) {
        Map<String, Entry> byId = new TreeMap<>();
        objects.forEach(object -> byId.put(object.inventoryId(), new Entry(object.inventoryId(), object.version())));
        return new Inventory(List.copyOf(byId.values()));
    }

    /** The entries that name an object. */
    public List<ObjectId> objects() {
        List<ObjectId> objects = new ArrayList<>();
        for (Entry entry : entries) {
            Matcher id = ID.matcher(entry.id());
            if (id.matches()) {
                String name = id.group(3).equals(ObjectId.RBAC) ? id.group(2).replace("__", ":") : id.group(2);
                objects.add(new ObjectId(id.group(3), entry.v(), id.group(4), id.group(1), name));
            }
        }
        return objects;
    }
}
