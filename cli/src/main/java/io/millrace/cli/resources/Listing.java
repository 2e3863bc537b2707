package io.millrace.cli.resources;

import java.io.IOException;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** What {@code millrace get} was asked for, and its table. The first column is the namespace. */
interface Listing {
    static Listing of(List<String> words) {
        return OwnListing.parse(words).orElseGet(() -> new StatusListing(Kind.parse(words)));
    }

    /** Its one kind; empty if it has several. */
    String kind();

    List<String> names();

    List<JsonNode> find(Connection cluster, String namespace, String labels) throws IOException, InterruptedException;

    List<String> header();

    List<String> row(JsonNode resource);
}
