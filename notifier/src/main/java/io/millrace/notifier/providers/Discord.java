package io.millrace.notifier.providers;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.millrace.notifier.http.DeliveryException;
import io.millrace.notifier.http.DeliveryResult;
import io.millrace.notifier.http.ProviderResponse;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Json;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** An embed for a Discord webhook. */
final class Discord {
    private static final int MAX_EMBED = 6_000;
    private static final int MAX_DESCRIPTION = 4_096;
    private static final int MAX_FIELDS = 25;
    private static final int MAX_NAME = 256;
    private static final int MAX_VALUE = 1_024;
    private static final int MAX_USERNAME = 80;
    private static final int RED = 0xA30200;
    private static final int GREEN = 0x2EB886;

    private Discord() {}

    static DeliveryResult send(Notification notification) throws DeliveryException, InterruptedException {
        ObjectNode body = Json.object().put("username", Markup.NONE.fit(notification.sender(), MAX_USERNAME));
        body.putObject("allowed_mentions").putArray("parse");
        String author = Markup.NONE.fit(notification.title(), MAX_NAME);
        String description = Markup.MARKDOWN.fit(notification.notice().message(), MAX_DESCRIPTION);
        ObjectNode embed = body.putArray("embeds")
                .addObject()
                .put("description", description)
                .put("color", notification.notice().isError() ? RED : GREEN);
        embed.putObject("author").put("name", author);
        ArrayNode fields = embed.putArray("fields");
        int room = MAX_EMBED - author.length() - description.length();
        for (Map.Entry<String, String> fact : notification.facts()) {
            String name = Markup.MARKDOWN.fit(fact.getKey(), MAX_NAME);
            String value = Markup.MARKDOWN.fit(fact.getValue(), MAX_VALUE);
            if (fields.size() < MAX_FIELDS && name.length() + value.length() <= room) {
                fields.addObject().put("name", name).put("value", value);
                room -= name.length() + value.length();
            }
        }
        ProviderResponse response = notification.post(endpoint(notification.address()), Map.of(), body);
        return response.status() == 429
                ? response.later(
                        "HTTP 429",
                        Durations.parse(Json.text(response.json(), "/retry_after") + "s")
                                .orElse(Duration.ZERO))
                : response.answer();
    }

    /** An address written for Flux may end in {@code /slack}. Without {@code wait}, Discord may accept a message and lose it. */
    private static URI endpoint(URI address) {
        String query = Arrays.stream(
                        requireNonNullElse(address.getRawQuery(), "").split("&", -1))
                .filter(part -> !part.isEmpty() && !part.startsWith("wait="))
                .map(part -> "&" + part)
                .collect(joining());
        return URI.create(address.getScheme() + "://" + address.getRawAuthority()
                + address.getRawPath().replaceFirst("/slack/?$", "") + "?wait=true" + query);
    }
}
