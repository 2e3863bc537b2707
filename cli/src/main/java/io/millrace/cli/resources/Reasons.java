package io.millrace.cli.resources;

import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Texts;
import java.util.Optional;

/** The reason that a person gives for a decision. */
final class Reasons {
    private static final int MAX_BYTES = 1_000;

    private Reasons() {}

    /** The text of {@code --reason} on one line; empty if it is blank. */
    static Optional<String> read(String given) {
        if (Texts.exceeds(given, MAX_BYTES)) {
            throw new Refusal("--reason takes at most " + MAX_BYTES + " bytes");
        }
        return Optional.of(Texts.oneLine(given).strip()).filter(text -> !text.isEmpty());
    }
}
