package io.millrace.platform.service;

import io.millrace.platform.text.Texts;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import java.io.Closeable;
import java.util.concurrent.CompletionException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;

/** Where a server listens. */
public record Address(String host, int port) {
    public static final String ANY_HOST = "0.0.0.0";

    private static final Pattern FORM = Pattern.compile("\\[?(.*?)]?:([0-9]{1,5})");

    /** Reads {@code HOST:PORT}, or {@code :PORT} for every interface. */
    public static final class Converter implements CommandLine.ITypeConverter<Address> {
        @Override
        public Address convert(String text) {
            Matcher match = FORM.matcher(text);
            if (!match.matches() || Integer.parseInt(match.group(2)) > 65_535) {
                throw new CommandLine.TypeConversionException("'" + text + "' is not HOST:PORT or :PORT");
            }
            return new Address(match.group(1).isEmpty() ? ANY_HOST : match.group(1), Integer.parseInt(match.group(2)));
        }
    }

    /**
     * Serves HTTP here until the result is closed.
     *
     * @throws Refusal if the port is busy; {@code what} names the server in the message
     */
    public Closeable serve(Vertx vertx, String what, Handler<HttpServerRequest> handler) {
        HttpServer server = vertx.createHttpServer(
                        new HttpServerOptions().setIdleTimeout(120).setHttp2ClearTextEnabled(false))
                .requestHandler(handler);
        try {
            server.listen(port, host).toCompletionStage().toCompletableFuture().join();
        } catch (CompletionException e) {
            throw new Refusal("cannot serve " + what + " on " + this + ": " + Texts.describe(e));
        }
        return () -> Reactor.settle(server.close());
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
