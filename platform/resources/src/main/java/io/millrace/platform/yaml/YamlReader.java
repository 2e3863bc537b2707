package io.millrace.platform.yaml;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.text.ParseLimit;
import io.millrace.platform.text.Texts;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.composer.Composer;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeId;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.resolver.Resolver;

/** Turns a YAML file into JSON trees. */
public final class YamlReader {
    public static final int MAX_BYTES = 64 << 20;
    static final int MAX_DEPTH = 200;

    /** Marks an unquoted scalar that has no tag, whose type {@link Scalars} then decides. */
    static final Tag PLAIN = new Tag("!millrace-plain");

    private YamlReader() {}

    /** The documents of a file, without the empty ones. {@code file} names it in errors. */
    public static List<YamlDocument> read(byte[] bytes, String file) throws YamlException {
        return read(bytes, file, new ParseLimit());
    }

    /** The same for one of several files that share a limit. */
    public static List<YamlDocument> read(byte[] bytes, String file, ParseLimit limit) throws YamlException {
        return read(bytes, file, limit, false);
    }

    /** As {@link #read}, and finds out which documents are unambiguous. */
    public static List<YamlDocument> readAndJudge(byte[] bytes, String file, ParseLimit limit) throws YamlException {
        return read(bytes, file, limit, true);
    }

    private static List<YamlDocument> read(byte[] bytes, String file, ParseLimit limit, boolean judge)
            throws YamlException {
        if (bytes.length > MAX_BYTES) {
            throw new YamlException(file, 0, "it is larger than the limit of " + (MAX_BYTES >> 20) + " MiB", true);
        }
        try {
            limit.add(ParseLimit.ofText(bytes.length));
            return parse(bytes, file, limit, judge);
        } catch (ParseLimit.Exceeded e) {
            throw new YamlException(file, 0, Texts.describe(e), true);
        }
    }

    private static List<YamlDocument> parse(byte[] bytes, String file, ParseLimit limit, boolean judge)
            throws YamlException {
        LoaderOptions options = new LoaderOptions();
        options.setCodePointLimit(MAX_BYTES);
        options.setNestingDepthLimit(MAX_DEPTH);
        options.setMaxAliasesForCollections(Integer.MAX_VALUE);
        options.setTagInspector(tag -> true);
        String text = decode(bytes);
        boolean plainText = judge && text.length() == bytes.length && !Ambiguity.inText(text);
        InMemoryStreamReader reader = new InMemoryStreamReader(text);
        CountingParser parser = new CountingParser(new ParserImpl(reader, options), limit, bytes.length);
        Composer composer = new Composer(parser, new PlainResolver(), options);
        TreeBuilder trees = new TreeBuilder(file, bytes.length, parser::built);
        List<YamlDocument> documents = new ArrayList<>();
        try {
            while (composer.checkNode()) {
                Node node = composer.getNode();
                YamlDocument document = trees.document(node, plainText);
                parser.endDocument();
                if (!document.content().isNull()) {
                    documents.add(document);
                }
            }
            reader.finish();
        } catch (MarkedYAMLException e) {
            // Go's parsers stop at the end of a document, and drop what follows it without a word.
            boolean stray = String.valueOf(e.getProblem()).startsWith("expected '<document start>'");
            throw new YamlException(
                    file,
                    lineOf(e.getProblemMark()),
                    stray ? "text follows the end of a document; put --- before it" : explain(e),
                    stray);
        } catch (YAMLException e) {
            boolean deep = String.valueOf(e.getMessage()).startsWith("Nesting Depth");
            throw new YamlException(
                    file,
                    reader.getLine() + 1,
                    deep ? TreeBuilder.TOO_DEEP : "it holds characters that YAML does not allow",
                    deep);
        }
        return documents;
    }

    /** The text of a file in UTF-8, or in UTF-16 with a byte order mark, without the mark. */
    public static String decode(byte[] bytes) {
        int mark = bytes.length < 2 ? 0 : ByteBuffer.wrap(bytes).getChar();
        String text = new String(bytes, mark == 0xFEFF || mark == 0xFFFE ? StandardCharsets.UTF_16 : UTF_8);
        return text.startsWith("\uFEFF") ? text.substring(1) : text;
    }

    static int lineOf(@Nullable Mark mark) {
        return mark == null ? 0 : mark.getLine() + 1;
    }

    private static String explain(MarkedYAMLException error) {
        String problem = String.valueOf(error.getProblem());
        // SnakeYAML ends these with a piece of the text.
        problem = problem.startsWith("found character '\\t")
                ? "found a tab; indent with spaces"
                : problem.replaceFirst(
                                "(?s)(undefined alias|tag handle|escape character|unexpected character|but found).*",
                                "$1")
                        .replaceFirst("(?s)found character .* that cannot", "found a character that cannot")
                        .replaceFirst(", but found$", "")
                        .replace(
                                "expected <block end>", "the indentation does not fit, or text follows a quoted value");
        int from = lineOf(error.getContextMark());
        return error.getContext() == null || from == 0
                ? problem
                : problem + " (" + error.getContext() + " from line " + from + ")";
    }

    private static final class PlainResolver extends Resolver {
        @Override
        protected void addImplicitResolvers() {}

        @Override
        public Tag resolve(NodeId kind, String value, boolean implicit) {
            return kind == NodeId.scalar && implicit ? PLAIN : super.resolve(kind, value, implicit);
        }
    }
}
