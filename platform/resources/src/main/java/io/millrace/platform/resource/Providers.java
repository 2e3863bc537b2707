package io.millrace.platform.resource;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A source's {@code spec.provider}, which asks for a cloud's own credentials unless the spec gives others. */
final class Providers {
    private Providers() {}

    static List<String> unsupported(@Nullable String provider, boolean hasCredentials) {
        return hasCredentials || Specs.or(provider, "generic").equals("generic")
                ? List.of()
                : List.of("spec.provider: " + provider + " (cloud workload identity)");
    }
}
