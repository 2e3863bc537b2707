package io.millrace.platform.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.net.InetAddresses;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import okhttp3.Credentials;
import okhttp3.HttpUrl;
import okhttp3.OkHttpClient;
import okhttp3.Request;

/** Chooses a proxy by {@code HTTPS_PROXY}, {@code HTTP_PROXY} and {@code NO_PROXY}, as Go does. Loopback never goes through one. */
final class ProxyVariables extends ProxySelector {
    private final Map<String, String> byScheme = new HashMap<>();
    private final List<String> exempt;

    ProxyVariables(Map<String, String> environment) {
        for (String scheme : List.of("http", "https")) {
            String name = scheme.toUpperCase(Locale.ROOT) + "_PROXY";
            String address = variable(environment, name);
            if (!address.isEmpty()) {
                byScheme.put(scheme, address.contains("://") ? address : "http://" + address);
            }
        }
        exempt = List.of(
                variable(environment, "NO_PROXY").toLowerCase(Locale.ROOT).split("\\s*,\\s*", -1));
    }

    private static String variable(Map<String, String> environment, String name) {
        String upper = environment.getOrDefault(name, "").strip();
        return upper.isEmpty()
                ? environment.getOrDefault(name.toLowerCase(Locale.ROOT), "").strip()
                : upper;
    }

    /** A variable that cannot be read fails the requests that need it, and no others. */
    ProxyServer serverFor(HttpUrl url) throws IOException {
        String host = url.host().replaceFirst("\\.$", "");
        boolean local = host.equals("localhost")
                || (InetAddresses.isInetAddress(host)
                        && InetAddresses.forString(host).isLoopbackAddress());
        String address = byScheme.get(url.scheme());
        if (address == null || local || exempt.stream().anyMatch(entry -> covers(entry, host, url.port()))) {
            return ProxyServer.NONE;
        }
        try {
            return ProxyServer.of(Map.of("address", address));
        } catch (IOException e) {
            throw new IOException("the proxy in " + url.scheme().toUpperCase(Locale.ROOT) + "_PROXY", e);
        }
    }

    /** An entry is a star, an address, a range or a domain. A dot before a domain leaves the domain itself out. */
    private static boolean covers(String entry, String host, int port) {
        String[] range = entry.split("/", 2);
        if (InetAddresses.isInetAddress(range[0]) && (range.length == 1 || range[1].matches("[0-9]{1,3}"))) {
            byte[] network = InetAddresses.forString(range[0]).getAddress();
            byte[] address = InetAddresses.isInetAddress(host)
                    ? InetAddresses.forString(host).getAddress()
                    : new byte[0];
            int free = range.length == 1 ? 0 : Math.max(0, 8 * network.length - Integer.parseInt(range[1]));
            return address.length == network.length
                    && new BigInteger(1, address).shiftRight(free).equals(new BigInteger(1, network).shiftRight(free));
        }
        String name = entry.replaceFirst(":" + port + "$", "").replaceAll("^\\*(?=\\.)|^\\[|]$|\\.$", "");
        return entry.equals("*")
                || (!name.isEmpty() && (host.equals(name) || host.endsWith(name.startsWith(".") ? name : "." + name)));
    }

    /** A client asks again at each redirect. For a scheme with no variable, the JVM's settings choose. */
    void applyTo(OkHttpClient.Builder client) {
        if (byScheme.isEmpty()) {
            return;
        }
        client.proxySelector(this)
                .addInterceptor(chain -> {
                    try {
                        return chain.proceed(chain.request());
                    } catch (UncheckedIOException e) {
                        throw requireNonNull(e.getCause());
                    }
                })
                .proxyAuthenticator(
                        (route, refusal) -> signIn(refusal.request()).orElse(null))
                .addNetworkInterceptor(chain -> chain.proceed(
                        chain.request().isHttps()
                                ? chain.request()
                                : signIn(chain.request()).orElse(chain.request())));
    }

    private Optional<Request> signIn(Request request) throws IOException {
        return Optional.of(serverFor(request.url()))
                .filter(server -> server.proxy().type() == Proxy.Type.HTTP
                        && !server.user().isEmpty()
                        && request.header(ProxyServer.AUTHORIZATION) == null)
                .map(server -> request.newBuilder()
                        .header(ProxyServer.AUTHORIZATION, Credentials.basic(server.user(), server.password(), UTF_8))
                        .build());
    }

    @Override
    public List<Proxy> select(URI uri) {
        HttpUrl url = HttpUrl.get(uri.toString());
        try {
            return byScheme.containsKey(url.scheme())
                    ? List.of(serverFor(url).proxy())
                    : ProxySelector.getDefault().select(uri);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void connectFailed(URI uri, SocketAddress proxy, IOException error) {}
}
