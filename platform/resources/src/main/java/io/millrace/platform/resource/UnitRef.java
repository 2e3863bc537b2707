package io.millrace.platform.resource;

import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.millrace.schemas.SubjectKey;

/** Names a unit in the namespace of the resource that holds this, or a Bundle. */
public record UnitRef(
        @Required @Pattern("^(Kustomization|HelmRelease|Bundle)$")
        String kind,

        @Required String name) {
    public SubjectKey in(String namespace) {
        return new SubjectKey(kind, kind.equals("Bundle") ? "" : namespace, name);
    }
}
