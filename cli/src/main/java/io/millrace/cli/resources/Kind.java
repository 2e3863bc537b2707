package io.millrace.cli.resources;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The kinds that commands take, and the words for them. The first word is the one that help shows. */
public enum Kind {
    OCI("source.toolkit.fluxcd.io/v1", "OCIRepository", "source oci"),
    BUCKET("source.toolkit.fluxcd.io/v1", "Bucket", "source bucket"),
    GIT("source.toolkit.fluxcd.io/v1", "GitRepository", "source git"),
    HELM_REPOSITORY("source.toolkit.fluxcd.io/v1", "HelmRepository", "source helm"),
    CHART("source.toolkit.fluxcd.io/v1", "HelmChart", "source chart"),
    EXTERNAL("source.toolkit.fluxcd.io/v1", "ExternalArtifact", "source external"),
    GENERATOR("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "artifact generator|ag"),
    HELM_RELEASE("helm.toolkit.fluxcd.io/v2", "HelmRelease", "helmrelease|hr"),
    KUSTOMIZATION("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "kustomization|ks"),
    BUNDLE("trust.cert-manager.io/v1alpha1", "Bundle", "bundle"),
    RECEIVER("notification.toolkit.fluxcd.io/v1", "Receiver", "receiver"),
    PROVIDER("notification.toolkit.fluxcd.io/v1beta3", "Provider", "alert-provider"),
    ALERT("notification.toolkit.fluxcd.io/v1beta3", "Alert", "alert");

    public static final String WORDS =
            "kustomization (ks), helmrelease (hr), source git|bucket|oci|helm|chart|external, artifact generator (ag), bundle, receiver, alert or alert-provider";

    private final String apiVersion;
    private final String kind;
    private final String words;

    Kind(String apiVersion, String kind, String words) {
        this.apiVersion = apiVersion;
        this.kind = kind;
        this.words = words;
    }

    /** What the words of a command name: one kind or several, and then names. */
    record Named(List<Kind> kinds, List<String> names) {
        Kind only() {
            if (kinds.size() != 1) {
                throw new Refusal("name one kind: " + WORDS);
            }
            return kinds.get(0);
        }
    }

    static Named parse(List<String> given) {
        int length = given.get(0).matches("sources?|artifacts?") && given.size() > 1 ? 2 : 1;
        String word = length == 2
                ? given.get(0).replaceFirst("s$", "") + " " + given.get(1).replace("generators", "generator")
                : given.get(0).replaceFirst("(?<!^k)s$", "");
        List<Kind> kinds = Stream.of(values())
                .filter(kind -> word.equals("all")
                        || (word.equals("source all") && kind.isSource())
                        || word.matches(kind.words))
                .toList();
        if (kinds.isEmpty()) {
            throw new Refusal("'" + String.join(" ", given.subList(0, length)) + "' is not a kind; use " + WORDS);
        }
        return new Named(kinds, given.subList(length, given.size()));
    }

    public static Optional<Kind> named(String kind) {
        return Stream.of(values())
                .filter(known -> known.kind.equalsIgnoreCase(kind))
                .findFirst();
    }

    public ObjectId id(String namespace, String name) {
        return ObjectId.of(apiVersion, kind, this == BUNDLE ? "" : namespace, name);
    }

    boolean isSource() {
        return words.startsWith("source ");
    }

    @Override
    public String toString() {
        return kind;
    }
}
