package io.millrace.platform.resource;

import static java.util.Objects.requireNonNull;

import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The ValidatingAdmissionPolicy that makes the names in Approvals, Pins and gates true. */
public final class AdmissionPolicy {
    private static final String API = "admissionregistration.k8s.io/v1";
    private static final String NAME = "millrace-people";
    public static final ObjectId POLICY = ObjectId.of(API, "ValidatingAdmissionPolicy", "", NAME);
    public static final ObjectId BINDING = ObjectId.of(API, "ValidatingAdmissionPolicyBinding", "", NAME);

    private AdmissionPolicy() {}

    /** The policy, and then its binding. */
    public static List<ObjectNode> objects() {
        String name = "/io/millrace/admission-policy.yaml";
        try (InputStream in = requireNonNull(AdmissionPolicy.class.getResourceAsStream(name), name)) {
            return YamlReader.read(in.readAllBytes(), name).stream()
                    .map(document -> (ObjectNode) document.content())
                    .toList();
        } catch (IOException | YamlException e) {
            throw new IllegalStateException("the build left a broken " + name, e);
        }
    }

    /** Since when these have been in the cluster; empty unless both are exactly as they should be. */
    public static Optional<Instant> inForceSince(JsonNode policy, JsonNode binding) {
        List<ObjectNode> wanted = objects();
        return policy.path("spec").equals(wanted.get(0).path("spec"))
                        && binding.path("spec").equals(wanted.get(1).path("spec"))
                ? Stream.of(policy, binding)
                        .map(object -> Instant.parse(Json.text(object, "/metadata/creationTimestamp")))
                        .max(Comparator.naturalOrder())
                : Optional.empty();
    }
}
