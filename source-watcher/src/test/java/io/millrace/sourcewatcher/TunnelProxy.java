package io.millrace.sourcewatcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.work.Threads;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A proxy on loopback that notes the head of each connection, and reaches only loopback. */
public final class TunnelProxy implements AutoCloseable {
    public final List<String> heads = new CopyOnWriteArrayList<>();

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());

    /** It takes SOCKS5 with no password, and CONNECT, if {@code authorization} is not empty, only with that. */
    public TunnelProxy(String authorization) throws IOException {
        Threads.start("relay", () -> {
            try {
                while (true) {
                    Socket client = listener.accept();
                    Threads.start("relay", () -> tunnel(client, authorization));
                }
            } catch (IOException e) {
                heads.add("closed");
            }
        });
    }

    public String url() {
        return "http://127.0.0.1:" + listener.getLocalPort();
    }

    private void tunnel(Socket client, String authorization) {
        try (client) {
            DataInputStream in = new DataInputStream(client.getInputStream());
            OutputStream out = client.getOutputStream();
            int first = in.readByte();
            int port = first == 5 ? socks(in, out) : connect(String.valueOf((char) first), in, out, authorization);
            try (Socket server = new Socket(InetAddress.getLoopbackAddress(), port)) {
                Threads.start("relay", () -> copy(server, client));
                copy(client, server);
            }
        } catch (IOException e) {
            heads.add("broken");
        }
    }

    private int connect(String start, DataInputStream in, OutputStream out, String authorization) throws IOException {
        StringBuilder head = new StringBuilder(start);
        while (head.indexOf("\r\n\r\n") < 0) {
            head.append((char) in.readByte());
        }
        heads.add(head.toString());
        if (head.indexOf(authorization) < 0) {
            out.write("HTTP/1.1 407 No\r\nProxy-Authenticate: Basic realm=\"relay\"\r\nContent-Length: 0\r\n\r\n"
                    .getBytes(UTF_8));
            return connect("", in, out, authorization);
        }
        out.write("HTTP/1.1 200 OK\r\n\r\n".getBytes(UTF_8));
        return Integer.parseInt(head.toString().replaceFirst("(?s)CONNECT \\S+:(\\d+) .*", "$1"));
    }

    private int socks(DataInputStream in, OutputStream out) throws IOException {
        in.skipNBytes(in.readByte());
        out.write(new byte[] {5, 0});
        in.skipNBytes(3);
        in.skipNBytes(in.readByte() == 3 ? in.readByte() : 4);
        int port = in.readUnsignedShort();
        heads.add("SOCKS");
        out.write(new byte[] {5, 0, 0, 1, 0, 0, 0, 0, 0, 0});
        return port;
    }

    private static void copy(Socket from, Socket to) {
        try (to) {
            from.getInputStream().transferTo(to.getOutputStream());
        } catch (IOException e) {
            // The other direction has ended.
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
