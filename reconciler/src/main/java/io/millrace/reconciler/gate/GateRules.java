package io.millrace.reconciler.gate;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.ChangeGate;
import io.millrace.platform.resource.ClusterGate;
import io.millrace.platform.resource.GateSpec;
import io.millrace.platform.resource.LabelMatch;
import io.millrace.platform.resource.LabelQuery;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.SubjectKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A Gate or a ClusterGate, read. One that cannot be read has a problem, and holds every change of the units that it may select. */
public final class GateRules {
    private static final int MAX_WINDOWS = 100;
    private static final int MAX_UNITS = 10;

    private final ChangeGate gate;
    private final GateSpec spec;
    private Predicate<JsonNode> units = labels -> true;
    private Predicate<JsonNode> namespaces = labels -> true;
    private Windows windows = Windows.NONE;
    private List<SubjectKey> after = List.of();
    private Duration healthyFor = Duration.ZERO;
    private Optional<String> problem = Optional.empty();

    public GateRules(ChangeGate gate) {
        this.gate = gate;
        this.spec = gate.getSpec();
        try {
            namespaces = isClusterWide() ? selector("spec.namespaceSelector", spec.namespaceSelector()) : namespaces;
            units = selector("spec.selector", spec.selector());
            read();
        } catch (IllegalArgumentException e) {
            problem = Optional.of(Texts.cap(Texts.oneLine(Texts.describe(e)), 400));
        }
    }

    private void read() {
        require(spec.unknownFields().isEmpty(), "there is no field " + String.join(", ", spec.unknownFields()));
        require(isClusterWide() || spec.namespaceSelector() == null, "only a ClusterGate has spec.namespaceSelector");
        require(spec.windows().size() <= MAX_WINDOWS, "spec.windows has more than " + MAX_WINDOWS + " entries");
        List<Window> allowing = new ArrayList<>();
        List<Window> denying = new ArrayList<>();
        for (int i = 0; i < spec.windows().size(); i++) {
            GateSpec.Window window = spec.windows().get(i);
            try {
                require(
                        List.of("Allow", "Deny").contains(String.valueOf(window.kind())),
                        "kind is neither Allow nor Deny");
                (window.kind().equals("Allow") ? allowing : denying).add(Window.of(window));
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException("spec.windows[" + i + "]: " + e.getMessage());
            }
        }
        windows = new Windows(allowing, denying);
        require(approvers() > 0 || spec.approval() == null, "spec.approval.count is less than 1");
        GateSpec.After soak = spec.after();
        if (soak != null) {
            require(
                    !soak.units().isEmpty() && soak.units().size() <= MAX_UNITS,
                    "spec.after.units needs 1 to " + MAX_UNITS + " entries");
            healthyFor =
                    soak.healthyFor() == null ? Duration.ZERO : duration("spec.after.healthyFor", soak.healthyFor());
            after = soak.units().stream().map(this::unit).toList();
        }
    }

    private SubjectKey unit(String written) {
        List<String> parts = List.of(written.strip().split("/", -1));
        require(
                List.of("Kustomization", "HelmRelease").contains(parts.get(0))
                        && !parts.contains("")
                        && (parts.size() == 3 || (parts.size() == 2 && !isClusterWide())),
                "spec.after.units: '" + written
                        + "' is not Kustomization/namespace/name or HelmRelease/namespace/name");
        return new SubjectKey(
                parts.get(0), parts.size() == 3 ? parts.get(1) : key().namespace(), parts.get(parts.size() - 1));
    }

    private static Predicate<JsonNode> selector(String path, @Nullable LabelMatch match) {
        try {
            return LabelQuery.parse(match == null ? "" : match.query());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(path + ": " + e.getMessage());
        }
    }

    static Duration duration(String field, String text) {
        return Durations.parse(text.strip())
                .filter(length -> !length.isNegative() && length.compareTo(Durations.NEVER) < 0)
                .orElseThrow(() ->
                        new IllegalArgumentException(field + " '" + text + "' is not a duration such as 90m or 48h"));
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new IllegalArgumentException(otherwise);
        }
    }

    public SubjectKey key() {
        return gate.key();
    }

    public ChangeGate resource() {
        return gate;
    }

    public Optional<String> problem() {
        return problem;
    }

    /** Whether it selects the unit, as far as the unit's own resource can tell. */
    public boolean maySelect(Unit unit) {
        return (isClusterWide()
                        ? !(asksAboutNamespaces() && unit.key().namespace().isEmpty())
                        : key().namespace().equals(unit.key().namespace()))
                && units.test(Json.tree(unit.getMetadata().getLabels()));
    }

    boolean asksAboutNamespaces() {
        return isClusterWide() && spec.namespaceSelector() != null;
    }

    boolean selectsNamespace(JsonNode labels) {
        return namespaces.test(labels);
    }

    Windows windows() {
        return windows;
    }

    /** The units that must have run a revision before this one does. None waits for its like, or neither could go first. */
    public List<SubjectKey> soaksIn(Unit unit) {
        return unit.hasSource() && !unit.isMarkedForDeletion() && !after.contains(unit.key()) ? after : List.of();
    }

    Duration healthyFor() {
        return healthyFor;
    }

    /** How many people must approve a change. */
    int approvers(boolean deletes) {
        return spec.approval() != null && "Deletes".equals(spec.approval().when()) && !deletes ? 0 : approvers();
    }

    private int approvers() {
        return spec.approval() == null ? 0 : requireNonNullElse(spec.approval().count(), 1);
    }

    List<String> groups() {
        return spec.approval() == null ? List.of() : spec.approval().groups();
    }

    private boolean isClusterWide() {
        return gate instanceof ClusterGate;
    }

    /** Its name, with who made it and why where it says so. */
    @Override
    public String toString() {
        String why = Stream.of(spec.author(), spec.reason())
                .filter(part -> part != null && !part.isBlank())
                .collect(Collectors.joining(": "));
        return name() + (why.isEmpty() ? "" : " (" + Texts.cap(Texts.oneLine(why), 300) + ")");
    }

    public String name() {
        return key().kind() + "/" + (isClusterWide() ? "" : key().namespace() + "/") + key().name();
    }
}
