package io.millrace.platform.resource;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A part of a spec that keeps the fields which Millrace does not know, so that they can be refused by name. */
interface KeepsUnknownFields {
    @Nullable
    Map<String, Object> others();

    static List<String> asked(String path, @Nullable KeepsUnknownFields part) {
        return part == null ? List.of() : Specs.asked(path, Specs.orEmpty(part.others()));
    }

    static List<String> asked(String path, List<? extends KeepsUnknownFields> parts) {
        return IntStream.range(0, parts.size())
                .boxed()
                .flatMap(index -> asked(path + "[" + index + "]", parts.get(index)).stream())
                .toList();
    }
}
