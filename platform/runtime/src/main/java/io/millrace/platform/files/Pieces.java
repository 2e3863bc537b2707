package io.millrace.platform.files;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.OptionalInt;

/**
 * Our archives are a row of pieces: gzip members that each hold whole tar entries, and give their own length in an extra
 * field. Any gzip reader takes them as one stream. We pack and unpack only the pieces that are new.
 */
public final class Pieces {
    /** Deflate, no time, no system, and one extra field of four bytes, named "Mr". */
    private static final byte[] MARK = {0x1f, (byte) 0x8b, 8, 4, 0, 0, 0, 0, 0, (byte) 0xff, 8, 0, 'M', 'r', 4, 0};

    public static final int HEADER_BYTES = MARK.length + Integer.BYTES;

    private Pieces() {}

    /** {@code length} counts the header and the trailer too. */
    public static byte[] header(int length) {
        return ByteBuffer.allocate(HEADER_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(MARK)
                .putInt(length)
                .array();
    }

    /** Empty if these bytes are not a piece's header. */
    public static OptionalInt length(byte[] header) {
        if (header.length < HEADER_BYTES || !Arrays.equals(header, 0, MARK.length, MARK, 0, MARK.length)) {
            return OptionalInt.empty();
        }
        int length = ByteBuffer.wrap(header).order(ByteOrder.LITTLE_ENDIAN).getInt(MARK.length);
        return length > HEADER_BYTES ? OptionalInt.of(length) : OptionalInt.empty();
    }
}
