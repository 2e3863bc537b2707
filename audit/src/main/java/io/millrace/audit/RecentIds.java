package io.millrace.audit;

/** The last one to two million ids, as 64-bit hashes, so that a replay's memory does not grow with history. */
public final class RecentIds {
    private static final int GENERATION = 1 << 20;

    private long[] young = new long[1 << 10];
    private long[] old = new long[1];
    private int size;

    boolean contains(String id) {
        return contains(hash(id));
    }

    /** Returns whether the id is new. */
    boolean add(String id) {
        long hash = hash(id);
        if (contains(hash)) {
            return false;
        }
        if (size == GENERATION) {
            old = young;
            young = new long[old.length];
            size = 0;
        } else if (2 * size == young.length) {
            long[] grown = new long[2 * young.length];
            for (long kept : young) {
                grown[slot(grown, kept)] = kept;
            }
            young = grown;
        }
        young[slot(young, hash)] = hash;
        size++;
        return true;
    }

    private boolean contains(long hash) {
        return young[slot(young, hash)] != 0 || old[slot(old, hash)] != 0;
    }

    /** Where the hash is, or else where it would go. */
    private static int slot(long[] table, long hash) {
        int slot = (int) (hash >>> 32) & (table.length - 1);
        while (table[slot] != 0 && table[slot] != hash) {
            slot = (slot + 1) & (table.length - 1);
        }
        return slot;
    }

    /** Never 0, which marks a free slot. */
    public static long hash(String id) {
        long hash = id.length();
        for (int i = 0; i < id.length(); i++) {
            hash = (hash ^ id.charAt(i)) * 0x9E3779B97F4A7C15L;
            hash ^= hash >>> 29;
        }
        return hash | 1;
    }
}
