package io.millrace.platform.text;

import tools.jackson.databind.JsonNode;

/**
 * Bounds the memory that parsing makes of some texts together, such as the files of one build. Bytes alone do not tell
 * that, since dense YAML grows thirtyfold. What it counts is also drawn from the {@link HeapBudget}.
 */
public final class ParseLimit {
    /** About what a key or a scalar takes in a tree, without its text. */
    public static final int SCALAR_BYTES = 48;

    /** The same for a mapping or a list. */
    public static final int COLLECTION_BYTES = 144;

    /** A run holds its objects several times over: as read, as built, and as they are live. */
    private static final long DEFAULT_BYTES =
            Math.max(16 << 20, Runtime.getRuntime().maxMemory() / 8);

    /** From about here on, indentation fills the line, and YAML is written with a line for each word. */
    private static final int NARROW_DEPTH = 32;

    /** The message names the limit. The caller adds what was being read. */
    public static final class Exceeded extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private Exceeded(long limit) {
            super("parsing would take more than the limit of " + (limit >> 20)
                    + " MiB of memory, with all that was read before; split the input, or give Millrace more memory");
        }
    }

    private final long limit;
    private long used;

    /** An eighth of the heap. */
    public ParseLimit() {
        this(DEFAULT_BYTES);
    }

    public ParseLimit(long bytes) {
        this.limit = bytes;
    }

    /** Counts memory that is about to be taken, and throws {@link Exceeded} if that is too much. */
    public void add(long bytes) {
        used += bytes;
        if (isExceeded()) {
            throw new Exceeded(limit);
        }
        HeapBudget.draw(bytes);
    }

    /** Counts a tree that did not come from YAML. */
    public void addTree(JsonNode tree) {
        addTree(tree, 0);
    }

    private void addTree(JsonNode node, int depth) {
        add(node.isValueNode() ? ofScalar(Json.text(node, ""), depth) : ofCollection(depth));
        node.propertyNames().forEach(name -> add(ofScalar(name, depth + 1)));
        node.forEach(child -> addTree(child, depth + 1));
    }

    public boolean isExceeded() {
        return used > limit;
    }

    /** Text is held as it was read, and again in its values. */
    public static long ofText(long length) {
        return 2 * length;
    }

    /** It includes the indentation that the scalar gets when it is written as YAML again. */
    public static long ofScalar(String value, int depth) {
        long lines = 1L + count(value, '\n') + (depth < NARROW_DEPTH ? 0 : count(value, ' '));
        return SCALAR_BYTES + ofText(value.length()) + 2 * lines * depth;
    }

    public static long ofCollection(int depth) {
        return COLLECTION_BYTES + 2L * depth;
    }

    /** What parsing makes of JSON, told from its punctuation. */
    public static long ofJson(String json) {
        long bytes = ofText(json.length());
        boolean quoted = false;
        for (int at = 0; at < json.length(); at++) {
            switch (json.charAt(at)) {
                case '\\' -> at++;
                case '"' -> quoted = !quoted;
                case '{', '[' -> bytes += quoted ? 0 : COLLECTION_BYTES;
                case ',', ':' -> bytes += quoted ? 0 : SCALAR_BYTES;
                default -> {}
            }
        }
        return bytes;
    }

    private static int count(String text, char wanted) {
        int count = 0;
        for (int at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + 1)) {
            count++;
        }
        return count;
    }
}
