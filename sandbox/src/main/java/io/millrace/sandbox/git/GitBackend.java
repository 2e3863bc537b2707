package io.millrace.sandbox.git;

import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;

/** Serves the repositories under a folder, read-only, through {@code git http-backend}. */
public final class GitBackend implements HttpHandler {
    private final Path git;
    private final Path root;

    private final boolean protocolV2;

    public GitBackend(Path git, Path root) {
        this(git, root, true);
    }

    public GitBackend(Path git, Path root, boolean protocolV2) {
        this.protocolV2 = protocolV2;
        this.git = git;
        this.root = root;
    }

    @Override
    public void handle(HttpExchange exchange) throws IOException {
        ProcessBuilder builder = GitFolder.command(git, "http-backend").redirectError(ProcessBuilder.Redirect.DISCARD);
        Map<String, String> cgi = builder.environment();
        cgi.put("GIT_PROJECT_ROOT", root.toString());
        cgi.put("GIT_HTTP_EXPORT_ALL", "1");
        cgi.put("REQUEST_METHOD", exchange.getRequestMethod());
        cgi.put("PATH_INFO", exchange.getRequestURI().getPath());
        cgi.put("QUERY_STRING", requireNonNullElse(exchange.getRequestURI().getRawQuery(), ""));
        Map.of(
                        "CONTENT_TYPE",
                        "Content-Type",
                        "HTTP_CONTENT_ENCODING",
                        "Content-Encoding",
                        "GIT_PROTOCOL",
                        "Git-Protocol")
                .forEach((variable, header) -> cgi.put(
                        variable,
                        requireNonNullElse(exchange.getRequestHeaders().getFirst(header), "")));
        if (!protocolV2) {
            cgi.remove("GIT_PROTOCOL");
        }
        Process process = builder.start();
        try (exchange) {
            try (OutputStream request = process.getOutputStream()) {
                exchange.getRequestBody().transferTo(request);
            }
            InputStream response = process.getInputStream();
            int status = 200;
            for (String line = line(response); !line.isEmpty(); line = line(response)) {
                String[] header = line.split(": ", 2);
                if (header[0].equals("Status")) {
                    status = Integer.parseInt(header[1].substring(0, 3));
                } else {
                    exchange.getResponseHeaders().add(header[0], header[1]);
                }
            }
            exchange.getResponseHeaders().remove("Content-Length");
            exchange.sendResponseHeaders(status, 0);
            response.transferTo(exchange.getResponseBody());
        } finally {
            process.destroy();
        }
    }

    private static String line(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next >= 0 && next != '\n'; next = in.read()) {
            line.append((char) next);
        }
        return line.toString().strip();
    }
}
