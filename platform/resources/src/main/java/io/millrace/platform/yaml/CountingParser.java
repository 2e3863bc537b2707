package io.millrace.platform.yaml;

import io.millrace.platform.text.HeapBudget;
import io.millrace.platform.text.ParseLimit;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.events.CollectionStartEvent;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.NodeEvent;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.parser.Parser;

/** Counts each node against a limit before it is made. SnakeYAML composes a whole document before it hands any of it over. */
final class CountingParser implements Parser {
    /** SnakeYAML's own node, which lives until its document has become a tree. */
    private static final int NODE_BYTES = 120;

    private final Parser parser;
    private final ParseLimit limit;

    /** What has been counted, and is not yet part of a tree. */
    private long credit;

    private long nodes;

    CountingParser(Parser parser, ParseLimit limit, int fileBytes) {
        this.parser = parser;
        this.limit = limit;
        this.credit = ParseLimit.ofText(fileBytes);
    }

    @Override
    public boolean checkEvent(Event.ID choice) {
        return parser.checkEvent(choice);
    }

    @Override
    public Event peekEvent() {
        return parser.peekEvent();
    }

    @Override
    public Event getEvent() {
        Event event = parser.getEvent();
        if (event instanceof NodeEvent node) {
            long bytes = event instanceof CollectionStartEvent start
                    ? ParseLimit.COLLECTION_BYTES + ofName(start.getTag())
                    : ParseLimit.SCALAR_BYTES + (event instanceof ScalarEvent scalar ? ofName(scalar.getTag()) : 0);
            limit.add(bytes + ofName(node.getAnchor()));
            credit += bytes;
            nodes++;
            HeapBudget.draw(NODE_BYTES);
        }
        return event;
    }

    /** Counts a node of the tree, unless that has been done. An alias makes more than was read. */
    void built(long bytes) {
        credit -= bytes;
        if (credit < 0) {
            limit.add(-credit);
            credit = 0;
        }
    }

    void endDocument() {
        HeapBudget.draw(-nodes * NODE_BYTES);
        nodes = 0;
    }

    /** A tag can be far longer than it is written, since a directive gives it its prefix. */
    private static long ofName(@Nullable String name) {
        return name == null ? 0 : ParseLimit.SCALAR_BYTES + ParseLimit.ofText(name.length());
    }
}
