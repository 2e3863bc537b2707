package io.millrace.audit;

import io.millrace.schemas.Event;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.avro.generic.IndexedRecord;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** An event as plain JSON: no union wrappers, times in RFC 3339, and only the payload that is set. */
public final class PlainJson {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final DateTimeFormatter TIME =
            new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

    /** Apart, so that a command which only prints a time does not wait for it. */
    private static final class Trees {
        static final JsonMapper MAPPER = JsonMapper.builder()
                .enable(EnumFeature.WRITE_ENUMS_USING_TO_STRING)
                .addModule(new SimpleModule()
                        .addSerializer(Instant.class, new ValueSerializer<Instant>() {
                            @Override
                            public void serialize(Instant time, JsonGenerator out, SerializationContext context) {
                                out.writeString(time(time));
                            }
                        })
                        .addSerializer(IndexedRecord.class, new ValueSerializer<IndexedRecord>() {
                            @Override
                            public void serialize(
                                    IndexedRecord record, JsonGenerator out, SerializationContext context) {
                                context.writeTree(out, node(record));
                            }
                        }))
                .build();
    }

    private PlainJson() {}

    /** A query's row, or a part of the dashboard, with its times written as in an event. */
    public static JsonNode tree(@Nullable Object value) {
        return value instanceof JsonNode tree ? tree : Trees.MAPPER.valueToTree(value);
    }

    public static ObjectNode of(Event event) {
        ObjectNode json = NODES.objectNode()
                .put("type", event.type())
                .put("id", event.id())
                .put("time", time(event.time()))
                .put("cluster", event.cluster());
        json.set("subject", node(event.subject()));
        json.put("causedBy", event.causedBy());
        return event.payload() == null ? json : json.set(Event.payloadField(event.type()), node(event.payload()));
    }

    /** Always with milliseconds, so that times sort as text. */
    public static String time(Instant time) {
        return TIME.format(time);
    }

    private static JsonNode node(@Nullable Object value) {
        if (value instanceof IndexedRecord record) {
            ObjectNode object = NODES.objectNode();
            record.getSchema().getFields().forEach(field -> object.set(field.name(), node(record.get(field.pos()))));
            return object;
        }
        if (value instanceof Map<?, ?> map) {
            ObjectNode object = NODES.objectNode();
            map.forEach((key, entry) -> object.set(String.valueOf(key), node(entry)));
            return object;
        }
        if (value instanceof List<?> list) {
            return NODES.arrayNode().addAll(list.stream().map(PlainJson::node).toList());
        }
        if (value instanceof Number number) {
            return NODES.numberNode(number.longValue());
        }
        if (value instanceof Boolean flag) {
            return NODES.booleanNode(flag);
        }
        if (value instanceof Instant instant) {
            return NODES.stringNode(time(instant));
        }
        return value == null ? NODES.nullNode() : NODES.stringNode(value.toString());
    }
}
