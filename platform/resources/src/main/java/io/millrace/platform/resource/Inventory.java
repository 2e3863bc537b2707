package io.millrace.platform.resource;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.fabric8.generator.annotation.Required;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/** The objects that a unit has applied, or is about to, in Flux's form. */
public record Inventory(@Required List<Entry> entries) {

    /** {@code id} is {@code namespace_name_group_Kind}, and {@code v} the API version. */
    public record Entry(@Required String id, @Required String v) {}

    /** Holds a release's inventory where the CRD has no field for it, as before Flux 2.8. */
    static final String CONDITION = "millrace.io/Inventory";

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

    /** The entries in few enough characters for a condition. It is a stored format. */
    String packed() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new DeflaterOutputStream(bytes)) {
            out.write(entries.stream()
                    .map(entry -> entry.id() + " " + entry.v() + "\n")
                    .collect(joining())
                    .getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Base64.getEncoder().encodeToString(bytes.toByteArray());
    }

    /** Empty if the text is damaged. */
    static Optional<Inventory> unpack(String packed) {
        try (InputStream in = new InflaterInputStream(
                new ByteArrayInputStream(Base64.getDecoder().decode(packed)))) {
            return Optional.of(new Inventory(new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> line.contains(" "))
                    .map(line -> new Entry(
                            line.substring(0, line.lastIndexOf(' ')), line.substring(line.lastIndexOf(' ') + 1)))
                    .toList()));
        } catch (IOException | IllegalArgumentException e) {
            return Optional.empty();
        }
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
