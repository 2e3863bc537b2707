package io.millrace.platform.yaml;

/** YAML that cannot be read. The message gives the file and line, and never quotes the text, which may be secret. */
public final class YamlException extends Exception {
    private static final long serialVersionUID = 1L;

    private final boolean decisive;

    YamlException(String file, int line, String problem, boolean decisive) {
        super(file + (line > 0 ? ": line " + line : "") + ": " + problem);
        this.decisive = decisive;
    }

    /** Whether the text must be refused even where another parser takes it: it is past a limit, or would lose a part. */
    public boolean decisive() {
        return decisive;
    }
}
