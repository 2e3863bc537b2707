package io.millrace.notifier.providers;

import io.millrace.notifier.decide.ProviderType;
import io.millrace.notifier.http.DeliveryException;
import io.millrace.notifier.http.DeliveryResult;

/** Sends a notification in the form that its Provider's type asks for. */
public final class ProviderFormats {
    private final Webhook webhook;
    private final CommitStatuses statuses;

    /** {@code instance} names this process to a webhook. */
    public ProviderFormats(String instance) {
        webhook = new Webhook(instance);
        statuses = new CommitStatuses(webhook);
    }

    public DeliveryResult send(ProviderType type, Notification notification)
            throws DeliveryException, InterruptedException {
        return switch (type) {
            case GENERIC -> webhook.send(notification, false);
            case GENERIC_HMAC -> webhook.send(notification, true);
            case SLACK -> Slack.send(notification);
            case MSTEAMS -> Teams.send(notification);
            case DISCORD -> Discord.send(notification);
            case ALERTMANAGER -> Alertmanager.send(notification);
            case PAGERDUTY -> PagerDuty.send(notification);
            case GITHUB -> statuses.toGitHub(notification);
            case GITLAB -> statuses.toGitLab(notification);
        };
    }
}
