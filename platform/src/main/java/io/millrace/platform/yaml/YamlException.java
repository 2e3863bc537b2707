package io.millrace.platform.yaml;

/** YAML that cannot be read. The message gives the file and line, and never quotes the text, which may be secret. */
public final class YamlException extends Exception {
    private static final long serialVersionUID = 1L;

    private final boolean pastLimit;

    YamlException(String file, int line, String problem, boolean pastLimit) {
        super(file + (line > 0 ? ": line " + line : "") + ": " + problem);
        this.pastLimit = pastLimit;
    }

    /** Whether the text is refused for its size or nesting, and not for its syntax. */
    public boolean pastLimit() {
        return pastLimit;
    }
}
