package io.millrace.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.lang.reflect.Constructor;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/**
 * Reads what a released schema wrote, faster than Avro's general reader, on which a replay would spend half its time.
 * It can be this simple because each field of a released schema is still in the current one, with the same type.
 */
final class ReleasedReader {
    private static final int SUBJECTS_KEPT = 1 << 12;

    private interface Step {
        @Nullable
        Object read(Input in);
    }

    private static final class Input {
        final byte[] bytes;
        int at;

        /** Depends on how the record's id starts, which is with its subject's UID. */
        final int hint;

        Input(byte[] bytes, int at) {
            this.bytes = bytes;
            this.at = at;
            int hash = 0;
            for (int i = at + 1; i < Math.min(at + 9, bytes.length); i++) {
                hash = 31 * hash + bytes[i];
            }
            this.hint = hash;
        }

        long number() {
            long zigzag = 0;
            for (int shift = 0; shift < Long.SIZE; shift += 7) {
                byte next = bytes[at++];
                zigzag |= (long) (next & 0x7f) << shift;
                if (next >= 0) {
                    return (zigzag >>> 1) ^ -(zigzag & 1);
                }
            }
            throw new IllegalArgumentException("a number is too long");
        }

        String text() {
            int length = Math.toIntExact(number());
            String text = new String(bytes, at, length, UTF_8);
            at += length;
            return text;
        }

        /** The count of items in the next block of a list or a map. A negative one is followed by the block's size. */
        long block() {
            long count = number();
            if (count < 0) {
                number();
            }
            return Math.abs(count);
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Known(byte[] bytes, @Nullable Object value) {}

    private final Step envelope;

    ReleasedReader(Schema writer, Schema reader) {
        this.envelope = step(writer, reader);
    }

    /** Throws a runtime exception of any kind if the bytes are not valid. */
    SpecificRecordBase read(byte[] bytes, int offset) {
        return (SpecificRecordBase) requireNonNull(envelope.read(new Input(bytes, offset)));
    }

    private static Step step(Schema writer, Schema reader) {
        return switch (writer.getType()) {
            case NULL -> in -> null;
            case STRING -> Input::text;
            case BOOLEAN -> in -> in.bytes[in.at++] == 1;
            case INT -> in -> Math.toIntExact(in.number());
            case LONG -> reader.getLogicalType() == null ? Input::number : in -> Instant.ofEpochMilli(in.number());
            case ENUM -> {
                List<Object> symbols = writer.getEnumSymbols().stream()
                        .map(symbol -> SpecificData.get().createEnum(symbol, reader))
                        .toList();
                yield in -> symbols.get(Math.toIntExact(in.number()));
            }
            case UNION -> {
                Step[] branches = IntStream.range(0, writer.getTypes().size())
                        .mapToObj(i ->
                                step(writer.getTypes().get(i), reader.getTypes().get(i)))
                        .toArray(Step[]::new);
                yield in -> branches[Math.toIntExact(in.number())].read(in);
            }
            case ARRAY -> list(step(writer.getElementType(), reader.getElementType()));
            case MAP -> map(step(writer.getValueType(), reader.getValueType()));
            case RECORD -> writer.getName().equals("Subject") ? shared(record(writer, reader)) : record(writer, reader);
            default -> throw new IllegalArgumentException("no released schema has a " + writer.getType());
        };
    }

    private static Step list(Step item) {
        return in -> {
            List<@Nullable Object> list = new ArrayList<>(1);
            for (long left = in.block(); left > 0; left = left > 1 ? left - 1 : in.block()) {
                list.add(item.read(in));
            }
            return list;
        };
    }

    private static Step map(Step value) {
        return in -> {
            Map<String, @Nullable Object> map = new HashMap<>();
            for (long left = in.block(); left > 0; left = left > 1 ? left - 1 : in.block()) {
                map.put(in.text(), value.read(in));
            }
            return Collections.unmodifiableMap(map);
        };
    }

    private static Step record(Schema writer, Schema reader) {
        int[] places = writer.getFields().stream()
                .mapToInt(field -> reader.getField(field.name()).pos())
                .toArray();
        Step[] steps = writer.getFields().stream()
                .map(field -> step(field.schema(), reader.getField(field.name()).schema()))
                .toArray(Step[]::new);
        Schema.Field[] added = reader.getFields().stream()
                .filter(field -> writer.getField(field.name()) == null)
                .toArray(Schema.Field[]::new);
        Constructor<?> constructor = Arrays.stream(
                        SpecificData.get().getClass(reader).getConstructors())
                .filter(found -> found.getParameterCount() == 0)
                .findFirst()
                .orElseThrow();
        // Otherwise each call checks its access again.
        constructor.setAccessible(true);
        return in -> {
            SpecificRecordBase record;
            try {
                record = (SpecificRecordBase) constructor.newInstance();
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException(e);
            }
            for (int i = 0; i < steps.length; i++) {
                record.put(places[i], steps[i].read(in));
            }
            for (Schema.Field field : added) {
                record.put(
                        field.pos(),
                        SpecificData.get()
                                .deepCopy(field.schema(), SpecificData.get().getDefaultValue(field)));
            }
            return record;
        };
    }

    /** A subject's events repeat it byte for byte, so they can share one copy. */
    private static Step shared(Step step) {
        AtomicReferenceArray<@Nullable Known> recent = new AtomicReferenceArray<>(SUBJECTS_KEPT);
        return in -> {
            int from = in.at;
            int slot = in.hint & (SUBJECTS_KEPT - 1);
            Known known = recent.get(slot);
            if (known == null
                    || !Arrays.equals(
                            known.bytes(),
                            0,
                            known.bytes().length,
                            in.bytes,
                            from,
                            Math.min(from + known.bytes().length, in.bytes.length))) {
                Object value = step.read(in);
                known = new Known(Arrays.copyOfRange(in.bytes, from, in.at), value);
                recent.set(slot, known);
            }
            in.at = from + known.bytes().length;
            return known.value();
        };
    }
}
