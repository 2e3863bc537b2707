package io.millrace.platform.files;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.atomic.AtomicLong;

/** Tells a guard of every read, so that it can end a transfer that is too large or too slow. */
public final class GuardedInputStream extends FilterInputStream {

    /** Throws to end the transfer. */
    public interface Guard {
        void passed(long bytes) throws IOException;
    }

    private final Guard guard;

    public GuardedInputStream(InputStream in, Guard guard) {
        super(in);
        this.guard = guard;
    }

    /** A guard that throws with {@code refusal} once more than {@code maxBytes} have passed. */
    public static Guard limit(long maxBytes, String refusal) {
        AtomicLong total = new AtomicLong();
        return bytes -> {
            if (total.addAndGet(bytes) > maxBytes) {
                throw new IOException(refusal);
            }
        };
    }

    @Override
    public int read() throws IOException {
        int value = super.read();
        guard.passed(value < 0 ? 0 : 1);
        return value;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
        int count = super.read(buffer, offset, length);
        guard.passed(Math.max(count, 0));
        return count;
    }

    @Override
    public long skip(long wanted) throws IOException {
        return Math.max(0, read(new byte[(int) Math.max(0, Math.min(wanted, 8192))]));
    }
}
