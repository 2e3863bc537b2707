package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The rules of a Gate or a ClusterGate. A change must meet all of them.
 *
 * @param namespaceSelector for a ClusterGate, the namespaces whose units it selects
 * @param author who made it. The admission policy binds that to the caller
 */
@PreserveUnknownFields
public record GateSpec(
        @Nullable LabelMatch selector,
        @Nullable LabelMatch namespaceSelector,
        List<Window> windows,
        @Nullable Approvers approval,
        @Nullable After after,
        @Nullable String reason,
        @Nullable String author,
        @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
        implements KeepsUnknownFields {
    /** A time in which changes are allowed or denied. It has a cron and a duration, or a start or an end. */
    @PreserveUnknownFields
    public record Window(
            @Required @Pattern("^(Allow|Deny)$") String kind,
            @Nullable String cron,
            @Nullable String duration,
            @Nullable String timeZone,
            @Nullable String from,
            @Nullable String until,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements KeepsUnknownFields {}

    /** Who must approve a change. With no groups, anyone who may create an Approval can. */
    @PreserveUnknownFields
    public record Approvers(
            @Nullable Integer count,
            List<String> groups,
            @Pattern("^(Always|Deletes)$") @Nullable String when,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements KeepsUnknownFields {
        public Approvers {
            groups = Specs.orEmpty(groups);
        }
    }

    /** The units that must have run a revision first, each as {@code Kind/namespace/name}. */
    @PreserveUnknownFields
    public record After(
            @Required List<String> units,
            @Nullable String healthyFor,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements KeepsUnknownFields {
        public After {
            units = Specs.orEmpty(units);
        }
    }

    public GateSpec {
        windows = Specs.orEmpty(windows);
    }

    /** The paths of the fields that mean nothing. Even an empty one counts, since it may be a rule that is misspelt. */
    public List<String> unknownFields() {
        Map<String, @Nullable KeepsUnknownFields> parts = new LinkedHashMap<>();
        parts.put("spec", this);
        parts.put("spec.selector", selector);
        parts.put("spec.namespaceSelector", namespaceSelector);
        parts.put("spec.approval", approval);
        parts.put("spec.after", after);
        for (int i = 0; i < windows.size(); i++) {
            parts.put("spec.windows[" + i + "]", windows.get(i));
        }
        List<String> paths = new ArrayList<>();
        parts.forEach((path, part) -> {
            if (part != null) {
                Specs.orEmpty(part.others()).keySet().forEach(name -> paths.add(path + "." + name));
            }
        });
        return paths;
    }
}
