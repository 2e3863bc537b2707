package io.millrace.platform.yaml;

import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.reader.StreamReader;

/**
 * Gives the scanner text that is already in memory. SnakeYAML's own reader copies its window for each kilobyte of a
 * token, so a value of some megabytes on one line takes it minutes.
 */
final class InMemoryStreamReader extends StreamReader {
    private static final int[] NO_SNIPPET = {};

    private final String text;
    private int index;
    private int documentStart;
    private int line;
    private int column;
    private Mark mark = new Mark("", 0, 0, 0, NO_SNIPPET, 0);

    InMemoryStreamReader(String text) {
        super("");
        this.text = text;
    }

    @Override
    public int peek() {
        return peek(0);
    }

    @Override
    public int peek(int ahead) {
        return index + ahead < text.length() ? text.charAt(index + ahead) : 0;
    }

    @Override
    public String prefix(int length) {
        return text.substring(index, Math.min(index + length, text.length()));
    }

    @Override
    public String prefixForward(int length) {
        String prefix = prefix(length);
        forward(length);
        return prefix;
    }

    @Override
    public void forward(int length) {
        for (int end = Math.min(index + length, text.length()); index < end; index++) {
            int passed = peek();
            if (!StreamReader.isPrintable(passed) && !Character.isSurrogate((char) passed)) {
                throw new YAMLException("a character that YAML does not allow");
            }
            if ("\n\u0085\u2028\u2029".indexOf(passed) >= 0 || (passed == '\r' && peek(1) != '\n')) {
                line++;
                column = 0;
            } else if (passed != '\uFEFF') {
                column++;
            }
        }
    }

    /** Passes what the scanner left. It takes a NUL for the end, and the documents after one must not go missing. */
    void finish() {
        forward(text.length() - index);
    }

    /** Only a mark's line is used, and two marks for each node would take more memory than the node. */
    @Override
    public Mark getMark() {
        if (mark.getLine() != line) {
            mark = new Mark("", index, line, column, NO_SNIPPET, 0);
        }
        return mark;
    }

    @Override
    public int getIndex() {
        return index;
    }

    @Override
    public int getLine() {
        return line;
    }

    @Override
    public int getColumn() {
        return column;
    }

    @Override
    public int getDocumentIndex() {
        return index - documentStart;
    }

    @Override
    public void resetDocumentIndex() {
        documentStart = index;
    }
}
