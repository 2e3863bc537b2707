package io.millrace.notifier.providers;

import io.millrace.notifier.http.DeliveryException;
import io.millrace.notifier.http.DeliveryResult;
import io.millrace.notifier.http.ProviderResponse;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** An Adaptive Card for a Teams workflow or connector. Its text is in runs, which Teams does not read as Markdown. */
final class Teams {
    /** Teams takes 28 KB, and counts a character as two bytes. */
    private static final int MAX_BODY = 13_500;

    private static final int MAX_FACTS = 4_000;
    private static final int MAX_LINE = 3_000;

    /** A connector passes an error on in the body of a 200. */
    private static final Pattern RELAYED = Pattern.compile("Microsoft Teams endpoint returned HTTP error ([0-9]{3})");

    private Teams() {}

    static DeliveryResult send(Notification notification) throws DeliveryException, InterruptedException {
        ObjectNode body = Json.object().put("type", "message");
        ObjectNode card = body.putArray("attachments")
                .addObject()
                .put("contentType", "application/vnd.microsoft.card.adaptive")
                .putObject("content")
                .put("$schema", "http://adaptivecards.io/schemas/adaptive-card.json")
                .put("type", "AdaptiveCard")
                .put("version", "1.4");
        card.putObject("msteams").put("width", "Full");
        ArrayNode blocks = card.putArray("body")
                .add(block(run(notification.title()).put("size", "large").put("weight", "bolder")));
        List<ObjectNode> facts = within(
                MAX_FACTS,
                notification.facts().stream()
                        .map(fact -> block(
                                run(fact.getKey() + ": ").put("weight", "bolder"),
                                run(Markup.NONE.fit(fact.getValue(), 500)))));
        String color = notification.notice().isError() ? "attention" : "default";
        blocks.addAll(within(
                        MAX_BODY - MAX_FACTS - body.toString().length(),
                        notification
                                .notice()
                                .message()
                                .lines()
                                .filter(line -> !line.isBlank())
                                .map(line -> block(run(line).put("color", color)))))
                .addAll(facts);
        ProviderResponse response = notification.post(notification.address(), Map.of(), body);
        Matcher relayed = RELAYED.matcher(response.body());
        return (relayed.find()
                        ? new ProviderResponse(
                                Integer.parseInt(relayed.group(1)), response.headers(), "", response.time())
                        : response)
                .answer();
    }

    /** The blocks that fit in so many characters of JSON, and then one that marks the cut. */
    private static List<ObjectNode> within(int room, Stream<ObjectNode> blocks) {
        List<ObjectNode> kept = new ArrayList<>();
        int left = room;
        for (ObjectNode block : blocks.toList()) {
            left -= block.toString().length() + 1;
            kept.add(left < 0 ? block(run("...")) : block);
            if (left < 0) {
                break;
            }
        }
        return kept;
    }

    private static ObjectNode block(ObjectNode... runs) {
        ObjectNode block = Json.object().put("type", "RichTextBlock").put("spacing", "small");
        block.putArray("inlines").addAll(List.of(runs));
        return block;
    }

    private static ObjectNode run(String text) {
        return Json.object().put("type", "TextRun").put("text", Markup.NONE.fit(Texts.oneLine(text), MAX_LINE));
    }
}
