package io.millrace.platform.yaml;

import java.util.regex.Pattern;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** Tells the YAML that all readers and writers agree on from the rest. When in doubt, it is ambiguous. */
final class Ambiguity {
    private static final Pattern WHOLE = Pattern.compile("0|-?[1-9][0-9]{0,14}");

    /** The start of a date, of a number in another base, or of {@code .inf}. */
    private static final Pattern NUMBER_LIKE = Pattern.compile("[0-9]{4}-|[-+]?0_*[xXoObB]|[-+.=<]");

    private static final int LONGEST_KEY = 120;

    private Ambiguity() {}

    /** Some readers cut a file into documents before they parse it. */
    static boolean inText(String text) {
        return text.indexOf('\r') >= 0
                || text.indexOf('\t') >= 0
                || !text.endsWith("\n")
                || text.chars().anyMatch(c -> c > '~')
                || text.lines()
                        .anyMatch(line -> (line.startsWith("---") && line.length() > 3)
                                || line.startsWith("...")
                                || line.startsWith("%"));
    }

    static boolean in(Node node) {
        if (node.getAnchor() != null) {
            return true;
        }
        if (node instanceof MappingNode mapping) {
            return !node.getTag().equals(Tag.MAP) || mapping.getValue().stream().anyMatch(Ambiguity::inEntry);
        }
        if (node instanceof SequenceNode sequence) {
            return !node.getTag().equals(Tag.SEQ)
                    || sequence.getValue().stream().anyMatch(Ambiguity::in);
        }
        ScalarNode scalar = (ScalarNode) node;
        String value = scalar.getValue();
        if (node.getTag().equals(YamlReader.PLAIN)) {
            return inPlain(value);
        }
        return !node.getTag().equals(Tag.STR)
                || scalar.isPlain()
                || scalar.getScalarStyle() == DumperOptions.ScalarStyle.FOLDED
                || inString(value);
    }

    private static boolean inEntry(NodeTuple entry) {
        return !(entry.getKeyNode() instanceof ScalarNode key)
                || in(key)
                || key.getValue().length() > LONGEST_KEY
                || key.getValue().contains("\n")
                || !Scalars.resolve(key.getValue()).isString()
                || in(entry.getValueNode());
    }

    private static boolean inPlain(String value) {
        if (value.equals("true")
                || value.equals("false")
                || WHOLE.matcher(value).matches()) {
            return false;
        }
        // A flag, such as --port=80, is no number.
        return !Scalars.resolve(value).isString()
                || (NUMBER_LIKE.matcher(value).lookingAt() && !value.startsWith("--"))
                || value.contains("?")
                || value.startsWith(":")
                || value.endsWith(":")
                || inString(value);
    }

    /** These do not come back unchanged from being written and read again. */
    private static boolean inString(String value) {
        return value.equals("<<")
                || value.chars().anyMatch(c -> c > '~' || (c < ' ' && c != '\n'))
                || (value.contains("\n") && value.charAt(0) <= ' ');
    }
}
