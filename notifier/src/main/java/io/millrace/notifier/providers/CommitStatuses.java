package io.millrace.notifier.providers;

import static java.util.Objects.requireNonNullElse;

import io.millrace.notifier.http.DeliveryException;
import io.millrace.notifier.http.DeliveryResult;
import io.millrace.notifier.http.ProviderResponse;
import io.millrace.platform.cel.Expression;
import io.millrace.platform.http.GitHubApps;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import tools.jackson.databind.node.ObjectNode;

/** A status on the commit that a unit ran at, under Flux's name for it, so that required checks keep passing. */
final class CommitStatuses {
    private static final int MAX_DESCRIPTION = 140;
    private static final int MAX_NAME = 255;

    /** {@code path} is such as {@code owner/name}. */
    private record Repository(String origin, String path) {}

    private final Webhook webhook;
    private final GitHubApps apps = new GitHubApps();

    CommitStatuses(Webhook webhook) {
        this.webhook = webhook;
    }

    DeliveryResult toGitHub(Notification notification) throws DeliveryException, InterruptedException {
        Repository repository = repository(notification);
        if (!repository.path().matches("[^/]+/[^/]+")) {
            throw new DeliveryException("its address does not end in OWNER/REPOSITORY");
        }
        String api = GitHub.api(repository.origin());
        ObjectNode status = status(notification, "context", "failure");
        String token = token(notification).isEmpty()
                ? installationToken(notification, api, repository.path())
                : token(notification);
        return GitHub.read(notification.post(
                URI.create(api + "/repos/" + repository.path() + "/statuses/"
                        + notification.notice().commit().orElseThrow()),
                GitHub.headers(token),
                status));
    }

    DeliveryResult toGitLab(Notification notification) throws DeliveryException, InterruptedException {
        Repository repository = repository(notification);
        if (token(notification).isEmpty()) {
            throw new DeliveryException("its Secret has no token");
        }
        ProviderResponse response = notification.post(
                URI.create(repository.origin() + "/api/v4/projects/"
                        + repository.path().replace("/", "%2F") + "/statuses/"
                        + notification.notice().commit().orElseThrow()),
                Map.of("PRIVATE-TOKEN", token(notification)),
                status(notification, "name", "failed"));
        // Another update of the commit's statuses is in progress.
        return response.status() == 409 ? response.later("HTTP 409", Duration.ZERO) : response.answer();
    }

    private String installationToken(Notification notification, String api, String repository)
            throws DeliveryException, InterruptedException {
        if (notification.key(GitHubApps.APP_ID).isEmpty()) {
            throw new DeliveryException("its Secret has neither a token nor a githubAppID");
        }
        GitHubApps.GitHubApi gitHub = (method, url, jwt) -> {
            ProviderResponse response = notification.send(method, url.uri(), GitHub.headers(jwt), "");
            DeliveryResult result = GitHub.read(response);
            if (!(result instanceof DeliveryResult.Accepted)) {
                throw new DeliveryException(result);
            }
            return response.json();
        };
        try {
            return apps.token(notification.secret(), api, repository, gitHub, notification.now());
        } catch (IOException e) {
            throw e instanceof DeliveryException refusal ? refusal : new DeliveryException(Texts.describe(e));
        }
    }

    private ObjectNode status(Notification notification, String nameField, String failure) throws DeliveryException {
        return Json.object()
                .put("state", notification.notice().isError() ? failure : "success")
                .put(nameField, Markup.NONE.fit(name(notification), MAX_NAME))
                .put("description", Markup.NONE.fit(notification.description(), MAX_DESCRIPTION));
    }

    private String name(Notification notification) throws DeliveryException {
        String expression = requireNonNullElse(notification.provider().getSpec().commitStatusExpr(), "");
        if (expression.isBlank()) {
            return notification.name() + "/"
                    + notification.provider().getMetadata().getUid().replaceFirst("-.*", "");
        }
        ObjectNode variables = Json.object();
        variables.setAll(Map.of(
                "event",
                webhook.body(notification),
                "alert",
                Json.tree(notification.alert()),
                "provider",
                Json.tree(notification.provider())));
        try {
            return new Expression(expression).text(variables);
        } catch (Expression.Failure e) {
            throw new DeliveryException(
                    new DeliveryResult.Permanent("InvalidCELExpression", "spec.commitStatusExpr: " + e.getMessage()));
        }
    }

    private static String token(Notification notification) {
        return notification.key(notification.key("token").isEmpty() ? "password" : "token");
    }

    /** The API of a repository that is given by its SSH address is on HTTPS. */
    private static Repository repository(Notification notification) throws DeliveryException {
        URI url = Notification.url(notification
                .addressText()
                .replaceFirst("^ssh://", "https://")
                .replaceFirst("^[\\w.-]+@([\\w.-]+):/?", "https://$1/"));
        return new Repository(Notification.origin(url), url.getRawPath().replaceAll("^/+|(\\.git)?/*$", ""));
    }
}
