package io.millrace.platform.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.regex.Pattern;

/** Bounds and cleans text that is on its way into an event, a status or a terminal. */
public final class Texts {
    /** The most bytes in the message of an event or a condition. */
    public static final int MESSAGE_BYTES = 8 * 1024;

    private static final String CUT = "...";
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\u2028\\u2029]+");

    private Texts() {}

    public static boolean exceeds(String text, int maxBytes) {
        return text.length() > maxBytes || text.getBytes(UTF_8).length > maxBytes;
    }

    /** Cuts text to at most {@code maxBytes} of UTF-8, between characters, and ends it with dots if it did. */
    public static String cap(String text, int maxBytes) {
        if (!exceeds(text, maxBytes)) {
            return text;
        }
        CharBuffer rest = CharBuffer.wrap(text);
        UTF_8.newEncoder().encode(rest, ByteBuffer.allocate(maxBytes - CUT.length()), true);
        return text.substring(0, rest.position()) + CUT;
    }

    public static String message(String text) {
        return cap(text, MESSAGE_BYTES);
    }

    /** Replaces line breaks and other control characters, so that text cannot forge a line or steer a terminal. */
    public static String oneLine(String text) {
        return CONTROL.matcher(text).replaceAll(" ");
    }

    /** An exception's message, followed by those of its causes where they add something. */
    public static String describe(Throwable error) {
        StringBuilder text = new StringBuilder();
        for (Throwable at = error; at != null; at = at.getCause()) {
            boolean wrapper = at.getCause() != null
                    && (at.getMessage() == null
                            || at.getMessage().equals(at.getCause().toString()));
            String part = requireNonNullElse(at.getMessage(), at.getClass().getSimpleName());
            if (!wrapper && text.indexOf(part) < 0) {
                text.append(text.isEmpty() ? "" : ": ").append(part);
            }
        }
        return text.toString();
    }
}
