package io.millrace.cli.audit;

import io.millrace.platform.text.Times;
import java.time.Instant;
import picocli.CommandLine;

/** Reads a flag or an argument that is a time. */
final class TimeConverter implements CommandLine.ITypeConverter<Instant> {
    @Override
    public Instant convert(String text) {
        return Times.parse(text, Instant.now())
                .orElseThrow(
                        () -> new CommandLine.TypeConversionException(
                                "'" + text
                                        + "' is not a time such as 2026-01-06T10:00:00Z, 2026-01-06T11:00:00+01:00, 2026-01-06, 2h, 7d or now"));
    }
}
