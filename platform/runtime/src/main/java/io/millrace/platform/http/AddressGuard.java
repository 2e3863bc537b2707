package io.millrace.platform.http;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.UnknownHostException;
import java.util.List;
import java.util.function.Predicate;
import okhttp3.Dns;
import okhttp3.HttpUrl;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;

/** Keeps requests from forbidden addresses. It connects to the very addresses that it has checked, and follows no redirect. */
public record AddressGuard(Predicate<InetAddress> forbidden) {
    /** The host, or the proxy, has a forbidden address. Nothing was sent. */
    public static final class ForbiddenAddressException extends IOException {
        private static final long serialVersionUID = 1L;

        private ForbiddenAddressException() {
            super("the address is forbidden");
        }
    }

    /** A record, so that clients with the same addresses share connections. */
    private record PinnedDns(List<InetAddress> addresses) implements Dns {
        @Override
        public List<InetAddress> lookup(String host) {
            return addresses;
        }
    }

    public Response send(Http http, Request.Builder request) throws IOException {
        return pinned(http.client(), request.build().url()).sendWithoutFollowUp(request);
    }

    private Http pinned(OkHttpClient client, HttpUrl url) throws IOException {
        List<InetAddress> addresses = checked(url.host());
        Proxy proxy = client.proxy() == null ? Proxy.NO_PROXY : client.proxy();
        if (proxy.address() instanceof InetSocketAddress server) {
            addresses = checked(server.getHostString());
            // The JDK would look a SOCKS proxy's name up again, and not through the pinned DNS.
            String host = proxy.type() == Proxy.Type.SOCKS && !addresses.isEmpty()
                    ? addresses.get(0).getHostAddress()
                    : server.getHostString();
            proxy = new Proxy(proxy.type(), InetSocketAddress.createUnresolved(host, server.getPort()));
        }
        if (addresses.isEmpty()) {
            throw new UnknownHostException("the host's name does not resolve");
        }
        return new Http(
                client.newBuilder().proxy(proxy).dns(new PinnedDns(addresses)).build());
    }

    /** A name that only a proxy can resolve has no address here. */
    private List<InetAddress> checked(String host) throws ForbiddenAddressException {
        List<InetAddress> addresses;
        try {
            addresses = List.of(InetAddress.getAllByName(host));
        } catch (UnknownHostException e) {
            return List.of();
        }
        if (addresses.stream().anyMatch(forbidden)) {
            throw new ForbiddenAddressException();
        }
        return addresses;
    }
}
