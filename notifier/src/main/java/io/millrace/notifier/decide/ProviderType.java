package io.millrace.notifier.decide;

import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Provider;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** The values of a Provider's {@code spec.type} that Millrace implements, and what each has a use for. */
public enum ProviderType {
    GENERIC,
    GENERIC_HMAC,
    SLACK,
    MSTEAMS,
    DISCORD,
    ALERTMANAGER,
    PAGERDUTY,
    GITHUB,
    GITLAB;

    public static Optional<ProviderType> of(Provider provider) {
        return Arrays.stream(values())
                .filter(type -> type.toString().equals(provider.getSpec().type()))
                .findFirst();
    }

    /** Whether this type is sent such a notice at all. */
    public boolean takes(EventCategory category, Notice notice) {
        boolean routine = notice.metadata().containsKey(Notice.COMMIT_STATUS);
        return switch (this) {
            case GENERIC, GENERIC_HMAC -> true;
            case SLACK, MSTEAMS, DISCORD, ALERTMANAGER -> !routine;
            case PAGERDUTY -> !routine && !notice.reason().equals(Conditions.PROGRESSING);
            case GITHUB, GITLAB ->
                notice.commit().isPresent()
                        && (category == EventCategory.FAILURE
                                || notice.reason().equals(Conditions.RECONCILIATION_SUCCEEDED));
        };
    }

    /** Whether it holds an incident open until it is told of the end. */
    public boolean isPager() {
        return this == ALERTMANAGER || this == PAGERDUTY;
    }

    boolean isWebhook() {
        return this == GENERIC || this == GENERIC_HMAC;
    }

    boolean isCommitStatus() {
        return this == GITHUB || this == GITLAB;
    }

    boolean isForPeople() {
        return !isWebhook() && !isCommitStatus();
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
