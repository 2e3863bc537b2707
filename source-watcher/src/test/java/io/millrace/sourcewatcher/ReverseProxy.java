package io.millrace.sourcewatcher;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.net.Proxy;
import java.net.URI;
import java.util.List;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;

/** Lets a test's server stand in front of a real one. */
public final class ReverseProxy {
    private static final OkHttpClient CLIENT =
            new OkHttpClient.Builder().proxy(Proxy.NO_PROXY).build();

    private ReverseProxy() {}

    /** Hands a GET or a HEAD on, and the answer back. */
    public static void forward(HttpExchange exchange, String server) throws IOException {
        URI asked = exchange.getRequestURI();
        Request.Builder request = new Request.Builder()
                .url(server + asked.getRawPath() + (asked.getRawQuery() == null ? "" : "?" + asked.getRawQuery()))
                .method(exchange.getRequestMethod(), null);
        exchange.getRequestHeaders().forEach((name, values) -> request.header(name, values.get(0)));
        try (Response response = CLIENT.newCall(request.build()).execute()) {
            List.of("Content-Type", "ETag", "Docker-Content-Digest")
                    .forEach(name -> exchange.getResponseHeaders().put(name, response.headers(name)));
            FetchFixture.answer(exchange, response.code(), response.body().bytes());
        }
    }
}
