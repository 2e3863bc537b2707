package io.millrace.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import io.millrace.platform.text.Json;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import tools.jackson.databind.JsonNode;

/** A webhook that keeps the JSON that is posted to it. */
public final class AlertInbox implements HttpHandler {
    private final List<JsonNode> received = new CopyOnWriteArrayList<>();

    /** What has arrived so far, oldest first. */
    public List<JsonNode> received() {
        return List.copyOf(received);
    }

    @Override
    public void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            received.add(Json.parse(new String(exchange.getRequestBody().readAllBytes(), UTF_8)));
            exchange.sendResponseHeaders(200, -1);
        }
    }
}
