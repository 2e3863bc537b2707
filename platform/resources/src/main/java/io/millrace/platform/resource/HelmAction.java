package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Json;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How a HelmRelease wants one of Helm's actions done. An action that lacks a field has it unset. */
public interface HelmAction {
    @Nullable
    String timeout();

    default @Nullable Boolean disableHooks() {
        return null;
    }

    default @Nullable Boolean disableWait() {
        return null;
    }

    default @Nullable Boolean disableWaitForJobs() {
        return null;
    }

    /** An install or an upgrade. */
    interface Release extends HelmAction {
        @Nullable
        Strategy strategy();

        @Nullable
        Remediation remediation();

        @Nullable
        Boolean disableTakeOwnership();

        @Nullable
        Boolean disableOpenAPIValidation();

        @Nullable
        Boolean disableSchemaValidation();

        @Nullable
        String crds();

        /** How long after a failure the action is tried again; empty if a failure is remediated instead. */
        default Optional<Duration> retryAfter() {
            return Optional.ofNullable(strategy())
                    .filter(given -> given.name().equals("RetryOnFailure"))
                    .map(given -> Specs.interval(Specs.or(given.retryInterval(), "5m")));
        }
    }

    /** {@code spec.install}. */
    @PreserveUnknownFields
    public record Install(
            @Pattern(Durations.PATTERN) @Nullable String timeout,
            @Nullable Strategy strategy,
            @Nullable Remediation remediation,
            @Nullable Boolean disableTakeOwnership,
            @Nullable Boolean disableWait,
            @Nullable Boolean disableWaitForJobs,
            @Nullable Boolean disableHooks,
            @Nullable Boolean disableOpenAPIValidation,
            @Nullable Boolean disableSchemaValidation,
            @Nullable Boolean replace,
            @Nullable Boolean skipCRDs,

            @Pattern("^(Skip|Create|CreateReplace)$") @Nullable
            String crds,

            @Nullable Boolean createNamespace,
            @Nullable Boolean serverSideApply,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements Release, KeepsUnknownFields {
        static final Install UNSET = Json.parse("{}", Install.class);
    }

    /** {@code spec.upgrade}. */
    @PreserveUnknownFields
    public record Upgrade(
            @Pattern(Durations.PATTERN) @Nullable String timeout,
            @Nullable Strategy strategy,
            @Nullable Remediation remediation,
            @Nullable Boolean disableTakeOwnership,
            @Nullable Boolean disableWait,
            @Nullable Boolean disableWaitForJobs,
            @Nullable Boolean disableHooks,
            @Nullable Boolean disableOpenAPIValidation,
            @Nullable Boolean disableSchemaValidation,
            @Nullable Boolean force,
            @Nullable Boolean preserveValues,
            @Nullable Boolean cleanupOnFail,

            @Pattern("^(Skip|Create|CreateReplace)$") @Nullable
            String crds,

            @Pattern("^(enabled|disabled|auto)$") @Nullable String serverSideApply,

            @Pattern("^(InPlaceUpdate|Reinstall)$") @Nullable
            String chartNameChangeStrategy,

            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements Release, KeepsUnknownFields {
        static final Upgrade UNSET = Json.parse("{}", Upgrade.class);
    }

    /** {@code spec.test}. */
    @PreserveUnknownFields
    public record Test(
            @Nullable Boolean enable,
            @Pattern(Durations.PATTERN) @Nullable String timeout,
            @Nullable Boolean ignoreFailures,
            List<Filter> filters,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements HelmAction, KeepsUnknownFields {
        static final Test UNSET = Json.parse("{}", Test.class);

        public Test {
            filters = Specs.orEmpty(filters);
        }
    }

    /** {@code spec.rollback}. As in Flux, {@code recreate} means nothing. */
    @PreserveUnknownFields
    public record Rollback(
            @Pattern(Durations.PATTERN) @Nullable String timeout,
            @Nullable Boolean disableWait,
            @Nullable Boolean disableWaitForJobs,
            @Nullable Boolean disableHooks,
            @Nullable Boolean recreate,
            @Nullable Boolean force,
            @Nullable Boolean cleanupOnFail,
            @Pattern("^(enabled|disabled|auto)$") @Nullable String serverSideApply,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements HelmAction, KeepsUnknownFields {
        static final Rollback UNSET = Json.parse("{}", Rollback.class);
    }

    /** {@code spec.uninstall}. */
    @PreserveUnknownFields
    public record Uninstall(
            @Pattern(Durations.PATTERN) @Nullable String timeout,
            @Nullable Boolean disableHooks,
            @Nullable Boolean keepHistory,
            @Nullable Boolean disableWait,

            @Pattern("^(background|foreground|orphan)$") @Nullable
            String deletionPropagation,

            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements HelmAction, KeepsUnknownFields {
        static final Uninstall UNSET = Json.parse("{}", Uninstall.class);
    }

    /** Whether a failure is remediated, or only tried again. */
    @PreserveUnknownFields
    public record Strategy(
            @Required @Pattern("^(RemediateOnFailure|RetryOnFailure)$")
            String name,

            @Pattern(Durations.PATTERN) @Nullable String retryInterval,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements KeepsUnknownFields {}

    /** What follows a failure. A negative number of retries has no end. */
    @PreserveUnknownFields
    public record Remediation(
            @Nullable Integer retries,
            @Nullable Boolean ignoreTestFailures,
            @Nullable Boolean remediateLastFailure,
            @Pattern("^(rollback|uninstall)$") @Nullable String strategy,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements KeepsUnknownFields {}

    /** Names a test to run, or to leave out. */
    record Filter(@Required String name, @Nullable Boolean exclude) {}

    /** Whether a flag is set and true. */
    static boolean on(@Nullable Boolean flag) {
        return Boolean.TRUE.equals(flag);
    }
}
