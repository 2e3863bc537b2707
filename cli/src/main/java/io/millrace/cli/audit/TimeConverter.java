package io.millrace.cli.audit;

import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Times;
import java.time.Instant;
import picocli.CommandLine;

/** Reads a flag or an argument that is a time. */
final class TimeConverter implements CommandLine.ITypeConverter<Instant> {
    @Override
    public Instant convert(String text) {
        try {
            return parse(text);
        } catch (Refusal e) {
            throw new CommandLine.TypeConversionException(e.getMessage());
        }
    }

    static Instant parse(String text) {
        return Times.parse(text, Instant.now())
                .orElseThrow(() -> new Refusal("'" + text + "' is not a time such as " + Times.EXAMPLES));
    }
}
