package io.millrace.cli.resources;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Texts;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The table of Flux's kinds and of Bundles. */
record StatusListing(Kind.Named named) implements Listing {
    @Override
    public String kind() {
        return named.kinds().size() == 1 ? named.only().toString() : "";
    }

    @Override
    public List<String> names() {
        return named.names();
    }

    @Override
    public List<JsonNode> find(Connection cluster, String namespace, String labels)
            throws IOException, InterruptedException {
        List<JsonNode> found = new ArrayList<>();
        for (Kind kind : named.kinds()) {
            found.addAll(cluster.list(kind, namespace, labels));
        }
        return found;
    }

    @Override
    public List<String> header() {
        return List.of("NAMESPACE", "NAME", "REVISION", "SUSPENDED", "READY", "MESSAGE");
    }

    @Override
    public List<String> row(JsonNode resource) {
        ObjectId id = ObjectId.of(resource);
        ResourceStatus standing = ResourceStatus.of(resource);
        return Stream.of(
                        id.namespace(),
                        (named.kinds().size() > 1 ? id.kind().toLowerCase(Locale.ROOT) + "/" : "") + id.name(),
                        standing.revision(),
                        standing.suspended() ? "True" : "False",
                        standing.status(),
                        standing.message())
                .map(cell -> Texts.oneLine(cell)
                        .replaceAll("(?<!approve-prune=\\S{0,200})(sha(?:1|256):[0-9a-f]{8})[0-9a-f]{32,}", "$1"))
                .toList();
    }
}
