package io.millrace.reconciler.helm.decide;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Sends helm's requests where Flux's would go, for the two things that helm has no flag for: the namespace of its
 * storage, and its field manager.
 *
 * @param hidden the paths of objects that have passed to others, and that helm must therefore not delete
 * @param spared the paths of objects that others keep, and that helm may only dry-run
 */
public record Routes(
        String release, String storageNamespace, String fieldManager, Set<String> hidden, Set<String> spared) {
    private static final Pattern SECRETS = Pattern.compile("/api/v1/namespaces/[^/]+(/secrets(?:/(.+))?)");
    private static final Pattern OF_HELM = Pattern.compile("labelSelector=(.*%2C)?owner%3Dhelm(%2C.*)?");

    /** The path and query to send the request to; empty if there is to be no such object. */
    public Optional<String> of(String method, String uri, byte[] body) {
        String[] parts = uri.split("\\?", 2);
        if (hidden.contains(parts[0].replace(":", "%3A"))) {
            return Optional.empty();
        }
        List<String> query = new ArrayList<>(parts.length == 1 ? List.of() : List.of(parts[1].split("&", -1)));
        if (method.matches("POST|PUT|PATCH")) {
            query.removeIf(part -> part.startsWith("fieldManager="));
            query.add("fieldManager=" + fieldManager);
            if (spared.contains(parts[0].replace(":", "%3A"))) {
                query.add("dryRun=All");
            }
        }
        Matcher secrets = SECRETS.matcher(parts[0]);
        String path = secrets.matches() && isStorage(method, secrets.group(2), query, body)
                ? "/api/v1/namespaces/" + storageNamespace + secrets.group(1)
                : parts[0];
        return Optional.of(query.isEmpty() ? path : path + "?" + String.join("&", query));
    }

    private boolean isStorage(String method, @Nullable String name, List<String> query, byte[] body) {
        String prefix = "sh.helm.release.v1." + release + ".v";
        if (name != null) {
            return name.startsWith(prefix);
        }
        // The body may be JSON or protocol buffers, and both spell these out.
        String sent = new String(body, StandardCharsets.ISO_8859_1);
        return method.equals("POST")
                ? sent.contains(prefix) && sent.contains("helm.sh/release.v1")
                : query.stream().anyMatch(OF_HELM.asMatchPredicate());
    }
}
