package io.millrace.sourcewatcher.oci;

import io.millrace.sourcewatcher.decide.FailureReason;
import io.millrace.sourcewatcher.fetch.FetchException;
import java.util.Locale;

/** A repository in a registry, such as {@code ghcr.io} and {@code team/app}. */
public record ImageName(String host, String path) {
    static final String DOCKER_HUB = "index.docker.io";

    public static ImageName of(String url) throws FetchException {
        String[] parts = url.replaceFirst("^oci://", "").replaceFirst("/+$", "").split("/", 2);
        boolean hasHost = parts.length == 2 && parts[0].matches(".*[.:].*|localhost");
        String host = hasHost ? canonical(parts[0]) : DOCKER_HUB;
        String path = hasHost ? parts[1] : String.join("/", parts);
        if (!url.startsWith("oci://")
                || !host.matches("([\\w.-]+|\\[[0-9a-f:]+])(:[0-9]{1,5})?")
                || !path.matches("[a-z0-9][a-z0-9_./-]{0,254}")
                || path.contains("/.")) {
            throw FetchException.stalling(
                    FailureReason.URL,
                    "the URL must be oci://HOST/REPOSITORY, in lower case, with no tag, digest or credentials");
        }
        return new ImageName(host, host.equals(DOCKER_HUB) && !path.contains("/") ? "library/" + path : path);
    }

    static String canonical(String host) {
        String lower = host.toLowerCase(Locale.ROOT);
        return lower.matches("(registry-1\\.)?docker\\.io") ? DOCKER_HUB : lower;
    }

    /** As in Flux, these hosts may speak plain HTTP without being called insecure. */
    boolean isLocal() {
        return host.matches(
                "(localhost|.*\\.local(host)?|\\[::1]|(127|10)(\\.[0-9]+){3}|(192\\.168|172\\.(1[6-9]|2[0-9]|3[01]))(\\.[0-9]+){2})(:[0-9]+)?");
    }

    @Override
    public String toString() {
        return host + "/" + path;
    }
}
